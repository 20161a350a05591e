"""Train briefly through clients that we did not write: `python tests/clients.py [torchrl] [tianshou] [rllib] [spawn]`.

They are too heavy for CI. Install them first: pip install torchrl tianshou "ray[rllib]".
"""

import sys
from functools import partial
from importlib.metadata import version

import gymnasium as gym
import local_ray
import numpy as np
import torch
from torch import nn

import architect_builder as ab

ID = "architect_builder:ArchitectBuilder-v0"
OPTIONS = {"task": "towers", "library": "primitives", "capacity": 2}
SIZE, ACTIONS = 485, 240


class Net(nn.Module):
    """Observations are int8, so a network casts them first."""

    def __init__(self, outputs=ACTIONS):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(SIZE, 64), nn.ReLU(), nn.Linear(64, outputs))

    def forward(self, observations):
        return self.layers(torch.as_tensor(observations).float())


def torchrl():
    """REINFORCE for the architect, through the wrapper's AEC and parallel forms. The builder acts at random."""
    from tensordict.nn import TensorDictModule
    from torchrl.envs import PettingZooWrapper, check_env_specs
    from torchrl.modules import MaskedCategorical, ProbabilisticActor

    for make in (ab.env, ab.parallel_env):
        env = PettingZooWrapper(
            make(**OPTIONS, fixed_info=True),
            use_mask=True,
            group_map={"architect": ["architect_0"], "builder": ["builder_0"]},
            seed=0,
        )
        check_env_specs(env)
        logits = TensorDictModule(Net(), [("architect", "observation", "observation")], ["logits"])
        keys = {"logits": "logits", "mask": ("architect", "action_mask")}
        actor = ProbabilisticActor(logits, keys, [("architect", "action")], distribution_class=MaskedCategorical)
        optimiser, returns = torch.optim.Adam(actor.parameters(), 0.02), []
        for _ in range(120):
            with torch.no_grad():
                batch = env.rollout(20, lambda td: actor(env.rand_action(td)))  # noqa: B023
            rewards = batch["next", "architect", "reward"][:, 0, 0]
            chosen = actor.get_dist(batch).log_prob(batch["architect", "action"])[::2, 0]
            optimiser.zero_grad()
            (-chosen * rewards[1::2]).sum().backward()
            optimiser.step()
            returns.append(rewards.sum().item())
        yield f"{make.__name__}: return {np.mean(returns[:20]):.2f} to {np.mean(returns[-20:]):.2f}"


def tianshou():
    """Two masked DQNs."""
    from tianshou.algorithm import DQN
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv, PettingZooEnv
    from tianshou.trainer import OffPolicyTrainerParams

    class QNet(Net):
        def forward(self, observations, state=None, info=None):
            return super().forward(observations), state

    def make():
        return PettingZooEnv(ab.env(**OPTIONS))

    env = make()
    policies = [
        DiscreteQLearningPolicy(model=QNet(), action_space=env.action_space, eps_training=0.2) for _ in env.agents
    ]
    algorithm = MultiAgentOffPolicyAlgorithm(
        algorithms=[DQN(policy=p, optim=AdamOptimizerFactory(lr=3e-3), gamma=0.5) for p in policies], env=env
    )
    collector = Collector(algorithm, DummyVectorEnv([make] * 4), VectorReplayBuffer(2000, 4), exploration_noise=True)
    settings = {
        "max_epochs": 1,
        "epoch_num_steps": 1024,
        "collection_step_num_env_steps": 64,
        "batch_size": 32,
        "update_step_num_gradient_steps_per_sample": 0.25,
    }
    quiet = {"verbose": False, "show_progress": False, "multi_agent_return_reduction": lambda returns: returns[:, 0]}
    result = algorithm.run_training(OffPolicyTrainerParams(training_collector=collector, **settings, **quiet))
    yield f"{result.train_step} steps, {result.train_episode} episodes, {result.update_step} updates"


def rllib():
    """PPO with a policy for each seat, through the AEC and the parallel wrapper."""
    local_ray.start(1)
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.connectors.env_to_module import FlattenObservations
    from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv, PettingZooEnv
    from ray.tune.registry import register_env

    for wrapper, make in ((PettingZooEnv, ab.env), (ParallelPettingZooEnv, ab.parallel_env)):
        register_env(make.__name__, lambda _, wrapper=wrapper, make=make: wrapper(make(**OPTIONS)))
        config = PPOConfig().environment(make.__name__).training(train_batch_size=256, minibatch_size=64, num_epochs=2)
        config.env_runners(
            num_env_runners=0, env_to_module_connector=lambda *_, **__: FlattenObservations(multi_agent=True)
        )
        config.multi_agent(policies={"architect_0", "builder_0"}, policy_mapping_fn=lambda agent, *_, **__: agent)
        algorithm = config.build_algo()
        result = [algorithm.train() for _ in range(2)][-1]
        paid = result["env_runners"]["episode_return_mean"]
        yield f"{make.__name__}: {result['num_env_steps_sampled_lifetime']:.0f} steps, return {paid:.2f}"


def spawn():
    """SB3's SubprocVecEnv with MaskablePPO, and REINFORCE on Gymnasium's AsyncVectorEnv."""
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import SubprocVecEnv

    env = SubprocVecEnv([partial(gym.make, ID, **OPTIONS)] * 2, "spawn")
    yield f"SubprocVecEnv: {MaskablePPO('MlpPolicy', env, n_steps=128, seed=0).learn(512).num_timesteps} steps"
    env.close()
    env, net = gym.make_vec(ID, 2, vectorization_mode="async", vector_kwargs={"context": "spawn"}, **OPTIONS), Net()
    optimiser, paid, (observations, info) = torch.optim.Adam(net.parameters(), 0.01), [], env.reset(seed=0)
    for _ in range(600):
        policy = torch.distributions.Categorical(
            logits=net(observations).masked_fill(torch.tensor(info["action_mask"]) == 0, -1e9)
        )
        actions = policy.sample()
        observations, rewards, _, _, info = env.step(actions.numpy())
        optimiser.zero_grad()
        (-policy.log_prob(actions) * torch.tensor(rewards)).mean().backward()
        optimiser.step()
        paid.append(rewards.mean())
    env.close()
    yield f"AsyncVectorEnv: reward {np.mean(paid[:50]):.3f} to {np.mean(paid[-50:]):.3f}"


if __name__ == "__main__":
    torch.manual_seed(0)
    packages = {torchrl: "torchrl", tianshou: "tianshou", rllib: "ray", spawn: "stable-baselines3"}
    for client, package in packages.items():
        for line in client() if client.__name__ in sys.argv or not sys.argv[1:] else ():
            print(f"{client.__name__} ({package} {version(package)}): {line}", flush=True)
