"""Train sb3-contrib's MaskablePPO as the architect, and score it on the test scenes."""

from sb3_contrib import MaskablePPO

from architect_builder import ScriptedBuilder, evaluate
from architect_builder_baselines.sb3 import MaskableSpatialPolicy, PolicyAgent, make_vec_env, spatial_kwargs

env = make_vec_env(16, library="full")
settings = {"n_steps": 32, "batch_size": 128, "n_epochs": 3, "learning_rate": 3e-3, "gamma": 0.8, "seed": 0}
model = MaskablePPO(MaskableSpatialPolicy, env, policy_kwargs=spatial_kwargs(env), **settings).learn(12_000)
result = evaluate(PolicyAgent(model.policy), ScriptedBuilder())
print(f"{result.instructions:.2f} instructions, {result.scene_accuracy:.0%} of test scenes")
