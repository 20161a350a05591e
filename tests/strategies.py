"""What the property tests of batched play draw from."""

from hypothesis import strategies as st


def game_options(**more):
    """The options that both vector environments take, with the strategies `more` for a test's own."""
    return st.fixed_dictionaries(
        {
            "task": st.sampled_from(["letters", "towers"]),
            "library": st.sampled_from(["full", "primitives"]),
            "vocabulary": st.sampled_from(["library", "free"]),
            "builder_actions": st.sampled_from(["library", "library", "cells"]),
            "noise": st.sampled_from([0.0, 0.3]),
            "reward": st.sampled_from(["dense", "sparse"]),
            "max_rounds": st.sampled_from([None, 3]),
            "capacity": st.sampled_from([5, 30]),
            **more,
        }
    )
