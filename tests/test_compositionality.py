"""Each measure of a language of tokens, on languages whose answer is known."""

import itertools
import json
import math
import random

import pytest

import architect_builder as ab
from architect_builder import InputError, ScriptedArchitect, ScriptedBuilder
from architect_builder.evaluation import bosdis, measure_tokens, posdis, token_language, topsim, word_entropy
from architect_builder.evaluation.compositionality import agreement

MEANINGS = list(itertools.product(range(4), range(5), range(6)))


def test_a_position_for_each_attribute_with_tokens_of_its_own_scores_1_on_all():
    language = {(e, x, y): (y, 10 + e, 20 + x) for e, x, y in MEANINGS}
    assert [topsim(language), posdis(language), bosdis(language)] == pytest.approx([1, 1, 1])


def test_shared_tokens_spoil_only_the_bag():
    language = {meaning: meaning for meaning in itertools.product(range(4), repeat=3)}
    assert [posdis(language), bosdis(language)] == pytest.approx([1, 0])


def test_free_word_order_spoils_only_the_positions():
    order = random.Random(0)
    language = {(e, x, y): order.sample([e, 10 + x, 20 + y], 3) for e, x, y in MEANINGS}
    assert (bosdis(language), posdis(language) < 0.1) == (pytest.approx(1), True)


def test_a_language_without_parts_scores_near_0():
    messages = random.Random(0).sample(list(itertools.product(range(10), repeat=3)), 720)
    language = dict(zip(itertools.product(range(8), range(9), range(10)), messages, strict=True))
    assert [topsim(language), posdis(language), bosdis(language)] == pytest.approx([0, 0, 0], abs=0.02)


def test_positions_by_hand():
    """The first position tells a, the second a and b equally, and the third never varies."""
    language = {(a, b): (a, 2 * a + b, 0) for a in range(2) for b in range(2)}
    assert posdis(language) == pytest.approx((1 + 0) / 2)
    both = {(a, b): (2 * a + b,) for a in range(4) for b in range(2)}  # 2 bits of a, less 1 of b, in 3
    assert posdis(both) == pytest.approx(1 / 3)


def test_the_bag_by_hand():
    """The count of 1s is a, of 2s is b, and of 0s is 2 - a - b, which tells as much of each."""
    assert bosdis({(a, b): (a, 2 * b) for a in range(2) for b in range(2)}) == pytest.approx((1 + 1 + 0) / 3)


def test_topographic_similarity_by_hand():
    """The meanings differ by 1, 2 and 1. The messages are 2, 3 and 3 edits apart, though they differ at all places."""
    language = {(0, 0): (1, 2, 3), (0, 1): (2, 3, 4), (1, 1): (7, 8, 9)}
    assert topsim(language) == pytest.approx(0.5)


def test_a_language_that_says_nothing_has_no_score():
    for language in ({}, dict.fromkeys(MEANINGS, (1, 1))):
        assert [topsim(language), posdis(language), bosdis(language)] == [None] * 3
    with pytest.raises(InputError, match="two attributes"):
        posdis({(0,): (0,), (1,): (1,)})


def test_agreement():
    assert agreement([{(0,): (1, 2), (1,): (3, 4)}, {(0,): (1, 5), (2,): (3, 4)}]) == 0.5


class Silent:
    """The scripted architect, with no `intent`."""

    def __init__(self):
        inner = ScriptedArchitect()
        self.read_rules, self.sit, self.reset, self.act = inner.read_rules, inner.sit, inner.reset, inner.act


@pytest.mark.parametrize("architect", [ScriptedArchitect, Silent])
def test_the_plain_code_is_read_from_episodes(architect, cli, tmp_path):
    episodes = ab.evaluate(architect(), ScriptedBuilder(), game="tokens", task="scatter", transcript="t.jsonl").episodes
    assert all(meaning == message for meaning, message in token_language(episodes).items())
    measures = measure_tokens(episodes)
    assert measures["meanings"] == measures["messages"] > 200
    assert (measures["posdis"] > 0.95, measures["bosdis"] < 0.2, math.isfinite(measures["topsim"])) == (True,) * 3
    code, output, _ = cli("analyse", "t.jsonl", "--json", "--out", "out")
    assert (code, json.loads(output)) == (0, [{"number": 1, "source": "t.jsonl", **measures}])
    assert {"1-tokens.png", "1-messages.csv"} <= {path.name for path in (tmp_path / "out").iterdir()}
    with pytest.raises(InputError, match="measure_tokens"):
        ab.evaluation.mutual_information(episodes)
    assert word_entropy(episodes) > 7


def test_two_languages_in_one_transcript_are_refused(cli):
    for length in (3, 4):
        options = {"game": "tokens", "message_length": length, "most_scenes": 1, "transcript": "t.jsonl"}
        ab.evaluate(ScriptedArchitect(), ScriptedBuilder(), **options)
    assert "not one language" in cli("analyse", "t.jsonl")[2]
