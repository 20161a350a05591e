"""The two-seat game in PettingZoo's AEC loop, played by the scripted agents."""

import pettingzoo

from architect_builder import ScriptedArchitect, ScriptedBuilder

env = pettingzoo.make("aec", "ArchitectBuilder-v0", library="full", render_mode="ansi")
env.reset(seed=0, options={"scene": "L+C"})
agents = {"architect_0": ScriptedArchitect(), "builder_0": ScriptedBuilder()}
for name, agent in agents.items():
    view = env.unwrapped.view(name.removesuffix("_0"))
    agent.sit(view.moves)
    agent.reset(view.scene)

for name in env.agent_iter():
    seen, reward, terminated, truncated, info = env.last()
    env.step(None if terminated or truncated else agents[name].act(seen["observation"], seen["action_mask"]))
print(env.render())
print(f"{info['instructions']} instructions, score {info['score']:.2f}")
