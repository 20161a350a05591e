"""The benchmark's named lists of methods. A variant is a method's name, with any options after a colon."""

from typing import NamedTuple


class Preset(NamedTuple):
    variants: list[str]
    seeds: int
    quick: bool = False


_GAMES = [":noise=0.1", ":capacity=8", ":capacity=12", ":capacity=20", ":pointer=false"]
_WITHOUT = [
    "relative=false",
    "fresh_words=false",
    "reparse=false",
    "replace=false",
    "rehearsals=0",
    "optimism=0",
    "epsilon=0.1",
]
_NOISY_WITHOUT = ["relative=false", "rehearsals=0", "optimism=0", "alpha=0.5"]
_PACE = ["pace", "pace-greedy", "pace-primitives", "pace-plus", "dictionary"]
_SB3 = ["maskable-ppo", "ppo", "a2c", "dqn"]
_SYNTHESIS = ["reinforce", "alphazero", "value-iteration", "policy-iteration"]
_STRUCTURES = ["bridges", "cities", "castles"]
_NAMERS = ["never-names", "names-shapes", "namer"]
_UNTRAINED = "learning_rate=0,rounds=1"
_LEARNERS = ["search=50", "search=50,given=pictures", "learner=stitch"]

PRESETS = {
    "quick": Preset(
        ["pace", "pace-plus", "dictionary", *_SB3, "maskable-ppo:role=builder", "reinforce", "alphazero"], 2, quick=True
    ),
    "full": Preset(
        [
            *_PACE,
            *_SB3,
            *(f"maskable-ppo:{option}" for option in ("policy=mlp", "clone_epochs=2", "library=learned", "role=both")),
            *("ippo", f"ippo:{_UNTRAINED}"),
            *(f"{name}:role=builder" for name in _SB3),
            "maskable-ppo:role=builder,policy=mlp",
            *_SYNTHESIS,
            *(f"{name}:library=primitives" for name in _SYNTHESIS),
        ],
        5,
    ),
    "pace": Preset([*_PACE, *(f"pace-plus{g}" for g in _GAMES), *(f"dictionary{g}" for g in _GAMES[:-1])], 16),
    "games": Preset([f"pace{game}" for game in _GAMES], 16),
    "ablation": Preset(
        [
            *("pace-plus", *(f"pace-plus:{change}" for change in _WITHOUT)),
            *("pace-plus:noise=0.1", *(f"pace-plus:noise=0.1,{change}" for change in _NOISY_WITHOUT)),
        ],
        16,
    ),
    "unseen": Preset(
        [
            f"{name}:task=procedural,task_seed={seed}{more}"
            for more in ("", ",capacity=8")
            for seed in (1, 2, 3)
            for name in ("pace-plus", "dictionary")
        ],
        16,
    ),
    "structures": Preset(
        [
            f"{variant}task={task}"
            for task in _STRUCTURES
            for variant in ("pace-plus:", "pace-plus:given=pictures,", "dictionary:capacity=2,")
        ],
        5,
    ),
    "sizes": Preset(
        [
            f"{variant},task={task}"
            for task in _STRUCTURES
            for variant in (
                *(f"dictionary:{learner},capacity={size}" for learner in _LEARNERS for size in (8, 16, 30, 64, 128)),
                *(
                    "dictionary:learner=stitch,given=pictures",
                    "pace:capacity=30",
                    "maskable-ppo:library=full,steps=20000,reports=2",
                ),
            )
        ],
        2,
    ),
    "series": Preset([*_NAMERS, "told-parts", "foresight"], 1),
    "series-ppo": Preset([f"maskable-ppo:game=series{more}" for more in ("", ",clone_epochs=6")], 3),
    "series-worlds": Preset(
        [
            *(f"{name}:task=towers" for name in _NAMERS),
            *(f"{name}:task={task},test_series=10" for task in _STRUCTURES for name in ("never-names", "namer")),
            *(f"{name}:novelty={novelty}" for novelty in (0, 0.25, 0.75, 1) for name in ("never-names", "namer")),
            *(f"namer:capacity={capacity}" for capacity in (3, 4, 6, 12, 16)),
        ],
        1,
    ),
    "tokens": Preset([f"ippo:game=tokens{more}" for more in ("", ",distinctness=0", f",{_UNTRAINED}")], 5),
    "scatter": Preset(
        [
            f"ippo:game=tokens,task=scatter{more}"
            for more in ("", ",population=3,rounds=12000000", ",new_builder_every=1000000", f",{_UNTRAINED}")
        ],
        5,
    ),
    "large": Preset(
        ["pace-plus:task=large", "dictionary:task=large", "maskable-ppo:task=large,library=full,steps=12000,reports=3"],
        5,
    ),
}
