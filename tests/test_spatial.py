"""The spatial policy's distribution, beside SB3's own over logits that are worked out action by action."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.distributions import MaskableCategorical
from stable_baselines3 import PPO

import architect_builder as ab
from architect_builder.game import moves_for, unpack
from architect_builder_baselines.sb3 import MaskableSpatialPolicy, PolicyAgent, make_vec_env, spatial_kwargs


def plain_logits(net, library, observations):
    moves = moves_for(net.layout.board, library)
    cover = torch.tensor(np.array([unpack(stamp, moves.cells) for stamp in moves.stamps])).float()
    planes = net.layout.planes(observations)
    missing, sizes = planes["missing"].flatten(1), cover.sum(1).clamp(min=2)
    hits = missing @ cover.T
    rows, actions = (hits == sizes).nonzero().T
    first = net.scorer.first(torch.stack([planes["missing"], planes["built"]], 1)).relu()
    features = (first + net.scorer.second(first).relu()).permute(0, 2, 3, 1).flatten(1, 2)
    logits = (hits * net.overlap[0] + (sizes - hits) * net.overlap[1]) * 2.5 * planes["seat"][:, :1]
    logits = logits.index_put(
        (rows, actions), net.scorer(features, missing, net.stamps, rows, actions), accumulate=True
    )
    heard = (planes["word"] @ net.meanings)[:, :, None] + net.pointing * planes["pointer"].flatten(1)[:, None]
    return logits + 10 * heard.flatten(1)


@pytest.fixture(scope="module", params=["letters", "towers", "large"])
def case(request):
    """A policy with random weights, and some turns of both seats."""
    options = {"task": request.param, "library": "full", "vocabulary": "library"}
    env, envs, rng = make_vec_env(2, **options), ab.vector_env(6, **options), np.random.default_rng(0)
    policy = MaskablePPO(MaskableSpatialPolicy, env, policy_kwargs=spatial_kwargs(env), seed=0).policy
    for weights in policy.parameters():
        torch.nn.init.normal_(weights, std=0.1)
    turns = [envs.reset(seed=0)[0]]
    for move in (envs.speak, lambda actions: envs.build(actions)[0]) * 2:
        turns.append(move((turns[-1]["action_mask"] * rng.random(turns[-1]["action_mask"].shape)).argmax(1)))
    return policy, *(torch.tensor(np.concatenate([turn[key] for turn in turns])).float() for key in turns[0])


@pytest.mark.parametrize("rows", [slice(None), slice(12, 18), slice(6, 12)], ids=["both", "architects", "builders"])
@pytest.mark.parametrize("masked", [True, False])
def test_values_and_gradients_are_sb3s(case, rows, masked):
    policy, observations, masks = case[0], case[1][rows], case[2][rows] if masked else None
    plain = MaskableCategorical(logits=plain_logits(policy.mlp_extractor, policy.library, observations), masks=masks)
    actions = plain.sample()
    _, log_p, entropy = policy.evaluate_actions(observations, actions, masks)
    found = []
    for logs, spread in ((log_p, entropy), (plain.log_prob(actions), plain.entropy())):
        gradients = torch.autograd.grad((logs + spread).sum(), list(policy.parameters()), materialize_grads=True)
        found.append([logs, spread, *gradients])
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-3)
    ours = policy.get_distribution(observations, masks)
    torch.testing.assert_close(ours.distribution.probs, plain.probs)
    torch.testing.assert_close(plain.log_prob(ours.mode()), plain.logits.amax(1))


def test_samples_follow_the_probabilities(case):
    policy, observations, masks = case
    torch.manual_seed(0)
    for row in (12, 6):
        many = policy.get_distribution(observations[[row] * 500], masks[[row] * 500])
        drawn, expected = torch.cat([many.sample() for _ in range(40)]), many.distribution.probs[0].detach()
        counts = drawn.bincount(minlength=len(expected))
        assert not counts[masks[row] == 0].any()
        assert ((counts - 20_000 * expected).abs() <= 5 * (20_000 * expected).sqrt() + 2).all()


@pytest.mark.parametrize("role", ["architect", "builder"])
def test_a_stock_policy_plays_the_token_game(role):
    model = PPO("MlpPolicy", make_vec_env(4, game="tokens", role=role), n_steps=16, seed=0).learn(64)
    agent = PolicyAgent(model.policy, ab.Library(capacity=2))
    pair = (agent, ab.ScriptedBuilder()) if role == "architect" else (ab.ScriptedArchitect(), agent)
    assert ab.evaluate(*pair, game="tokens", split=["L+C"]).instructions == 7
