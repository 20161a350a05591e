"""A random agent that keeps to the mask, in the architect's seat of the Gymnasium environment."""

import gymnasium as gym

import architect_builder  # noqa: F401  (registers the environment)

env = gym.make("ArchitectBuilder-v0", render_mode="ansi")
env.action_space.seed(0)
observation, info = env.reset(seed=0)
terminated = False
while not terminated:
    action = env.action_space.sample(info["action_mask"])
    observation, reward, terminated, truncated, info = env.step(action)
print(env.render())
print(f"{info['instructions']} instructions, score {info['score']:.2f}")
