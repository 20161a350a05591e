"""Our environments beside their peers.

Every step makes fresh observations, and masks unless it says otherwise. Legal random actions are chosen off the clock,
by playing once and replaying from the same seed. Resets are counted. Each of 5 seeds times every path in turn.
"""

import time
import warnings

import common

common.pin()

import gymnasium as gym  # noqa: E402
import jax  # noqa: E402
import numpy as np  # noqa: E402
import pettingzoo  # noqa: E402
import pgx  # noqa: E402
from pgx.experimental import auto_reset  # noqa: E402

from architect_builder.experiments import markdown_table  # noqa: E402
from architect_builder_baselines.sb3 import make_vec_env  # noqa: E402

ID, MINIGRID, SEEDS = "ArchitectBuilder-v0", "minigrid:MiniGrid-Empty-8x8-v0", range(5)
warnings.simplefilter("ignore")


def legal(masks, rng):
    """A uniformly random legal action for each row."""
    rows, actions = np.nonzero(masks)
    counts = np.bincount(rows)
    return actions[counts.cumsum() - counts + rng.integers(counts)]


def single(name, seed, steps=10_000, **options):
    env, rng, actions = gym.make(name, **options), np.random.default_rng(seed), []
    _, info = env.reset(seed=seed)
    for _ in range(steps):
        actions.append(
            int(legal(info["action_mask"][None], rng)[0] if "action_mask" in info else rng.integers(env.action_space.n))
        )
        _, _, terminated, truncated, info = env.step(actions[-1])
        if terminated or truncated:
            _, info = env.reset()
    env.reset(seed=seed)
    started = time.process_time()
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return steps / (time.process_time() - started)


def aec(name, seed, turns=10_000, **options):
    env, rng, actions = pettingzoo.make("aec", name, **options), np.random.default_rng(seed), []

    def play(choose):
        env.reset(seed=seed)
        turn = 0
        while turn < turns:
            for _ in env.agent_iter():
                seen, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                else:
                    env.step(choose(seen, turn))
                    turn += 1
            env.reset()
        return turn

    play(lambda seen, _: actions.append(int(legal(seen["action_mask"][None], rng)[0])) or actions[-1])
    started = time.process_time()
    return play(lambda _, turn: actions[turn]) / (time.process_time() - started)


RECORDED = {}


def vector(seed, count=1024, masks=True, sb3=False, steps=40, repeats=5, **options):
    options, mode = {"library": "full", **options}, "SameStep" if sb3 else "NextStep"
    key = repr((seed, count, mode, options))
    if key not in RECORDED:
        env, rng, RECORDED[key] = (
            gym.make_vec(ID, count, autoreset_mode=mode, **options),
            np.random.default_rng(seed),
            [],
        )
        _, info = env.reset(seed=seed)
        for _ in range(steps):
            RECORDED[key].append(legal(info["action_mask"].view(bool), rng))
            *_, info = env.step(RECORDED[key][-1])
    env, seconds = make_vec_env(count, **options) if sb3 else gym.make_vec(ID, count, masks=masks, **options), 0
    for _ in range(repeats):
        (env.seed(seed), env.reset()) if sb3 else env.reset(seed=seed)
        started = time.process_time()
        for actions in RECORDED[key]:
            env.step(actions)
        seconds += time.process_time() - started
    return count * steps * repeats / seconds


GAME = pgx.make("connect_four")
INIT, STEP = jax.jit(jax.vmap(GAME.init)), jax.jit(jax.vmap(auto_reset(GAME.step, GAME.init)))


def connect_four(seed, count=1024, steps=200):
    keys, rng, actions = jax.random.split(jax.random.PRNGKey(seed), count), np.random.default_rng(seed), []
    state = first = INIT(keys)
    for _ in range(steps):
        actions.append(jax.numpy.asarray(legal(np.asarray(state.legal_action_mask), rng)))
        state = STEP(state, actions[-1], keys)
    state, started = jax.block_until_ready((first, state))[0], time.process_time()
    for action in actions:
        state = STEP(state, action, keys)
    jax.block_until_ready(state)
    return count * steps / (time.process_time() - started)


def start_up(name):
    return 1 / common.child("-c", f"import gymnasium; gymnasium.make({name!r}).reset(seed=0)")[1]


PEERS = {
    "MiniGrid-Empty-8x8-v0": lambda seed: single(MINIGRID, seed, 5000),
    "tictactoe_v3": lambda seed: aec("classic/tictactoe-v3", seed, 5000),
    "pgx connect_four, N = 1024": connect_four,
    "MiniGrid start-up": lambda seed: start_up(MINIGRID),
}
GRID, TICTACTOE, PGX, START = PEERS
PATHS = [
    ("gym.make", GRID, lambda seed: single(ID, seed, library="full")),
    ("gym.make, builder's seat", GRID, lambda seed: single(ID, seed, library="full", role="builder")),
    ("gym.make, towers", GRID, lambda seed: single(ID, seed, library="full", task="towers")),
    ("gym.make, large", GRID, lambda seed: single(ID, seed, 3000, library="full", task="large")),
    ("AEC loop", TICTACTOE, lambda seed: aec(ID, seed, library="full")),
    ("Vector, N = 1024", GRID, vector),
    ("Vector, N = 1024", PGX, vector),
    ("Vector, N = 1024, no masks", PGX, lambda seed: vector(seed, masks=False)),
    ("Vector, N = 256", GRID, lambda seed: vector(seed, 256)),
    ("Vector, N = 8192", GRID, lambda seed: vector(seed, 8192, repeats=2)),
    ("Vector, N = 256, no masks", PGX, lambda seed: vector(seed, 256, False)),
    ("Vector, N = 8192, no masks", PGX, lambda seed: vector(seed, 8192, False)),
    ("Vector, N = 1024, builder's seat", GRID, lambda seed: vector(seed, role="builder", repeats=2)),
    ("Vector, N = 1024, towers", GRID, lambda seed: vector(seed, task="towers")),
    ("Vector, N = 256, large", GRID, lambda seed: vector(seed, 256, task="large", repeats=2)),
    ("Vector, N = 1024, large, no masks", PGX, lambda seed: vector(seed, masks=False, task="large")),
    ("SB3 VecEnv, N = 1024", GRID, lambda seed: vector(seed, sb3=True)),
    ("import, make and reset", START, lambda seed: start_up(f"architect_builder:{ID}")),
]

theirs, ours = {name: [] for name in PEERS}, [[] for _ in PATHS]
for seed in SEEDS:
    for rates, measure in [
        *zip(theirs.values(), PEERS.values(), strict=True),
        *zip(ours, (path[2] for path in PATHS), strict=True),
    ]:
        rates.append(measure(seed))
rows = []
for (name, peer, _), rates in zip(PATHS, ours, strict=True):
    spec = ".1f" if peer == START else ",.0f"
    rows.append(
        [
            name,
            f"{np.mean(rates):{spec}}",
            peer,
            f"{np.mean(theirs[peer]):{spec}}",
            common.shown(np.divide(rates, theirs[peer]), ".2f"),
        ]
    )
print(markdown_table(["Path", "Ours, a second", "Peer", "Peer, a second", "Ratio"], rows))
