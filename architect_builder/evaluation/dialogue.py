"""The record of a dialogue, and its measures."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from architect_builder.evaluation.episode import ManyScenes
from architect_builder.evaluation.rounds import Round
from architect_builder.game import BUILDER, DialogueState
from architect_builder.game.answers import block_text
from architect_builder.game.dialogue import Aside, Trial
from architect_builder.game.dialogue_view import Turn
from architect_builder.game.trials import repetition_of

MEANS = ("score", "scene_accuracy", "cost", "words", "characters", "messages")
COUNTS = ("answers", "malformed", "idle", "skipped", "cut")


class DialogueRound(Round):
    """A round whose word is the message. Its `action` is a `turn`, an `aside`, and when each block was laid."""

    __slots__ = ()

    @property
    def turn(self) -> Turn:
        return self.action[0]

    @property
    def aside(self) -> Aside:
        return self.action[1]

    @property
    def laid_after(self) -> tuple[float, ...]:
        """For each block, the seconds of the builder's turn that had passed."""
        return self.action[2]

    @property
    def hue(self) -> int:
        return self.spoken.round

    def quoted(self, word: Any, seed: int = 0) -> str:
        return f'"{word}"'

    def described(self) -> str:
        laid, reply = ", ".join(map(block_text, self.turn.laid)) or "nothing", self.turn.reply
        return f'"{self.word}"; laid {laid}' + f'; said "{reply}"' * bool(reply)

    def _said(self) -> dict[str, Any]:
        return {
            "message": self.word,
            "words": len(self.word.split()),
            "characters": len(self.word),
            "cut": self.aside.cut,
        }

    def _done(self) -> dict[str, Any]:
        answer = self.aside.answer
        counts = {"blocks_laid": len(self.turn.laid), "blocks_skipped": len(self.aside.skipped)}
        return {"answer": answer.text, "reply": self.turn.reply, "malformed": answer.malformed, **counts}


@dataclass
class DialogueEpisode(ManyScenes):
    """A dialogue, whose `start` and `end` are `DialogueState`s. `end.trials` has all that was said and done."""

    start: DialogueState
    end: DialogueState

    def add_round(self, after: Any, action: Any, reward: float, intent: Any, seconds: tuple[float, float]) -> None:
        """A builder that sends its moves one by one adds each to the same round."""
        spoken, played, times = self.end.now, self.scenes[-1].rounds, tuple[float, ...]()
        if played and played[-1].after.turn == BUILDER:
            so_far: Any = self.rounds.pop()
            spoken, times = played.pop().spoken, so_far.laid_after
            seconds = so_far.seconds[0], round(so_far.seconds[1] + seconds[1], 6)
        state, turns, asides = after.trials[len(self.end.trials) - 1]
        times += (seconds[1],) * (len(turns[-1].laid) - len(times))
        played.append(DialogueRound(spoken, state, (turns[-1], asides[-1], times), reward, None, seconds))
        self.rounds.append(played[-1])
        self._reach(after, state)

    def _about_scene(self, number: int) -> dict[str, Any]:
        return {"scene": self.start.scenes[number - 1].name, "repetition": repetition_of(number - 1, self.start.length)}


def scene_means(trials: Sequence[Trial]) -> dict[str, float]:
    def measures(trial: Trial) -> tuple[float, ...]:
        state, said = trial.state, [turn.message for turn in trial.turns]
        return state.score, state.solved, state.cost, len(" ".join(said).split()), sum(map(len, said)), len(said)

    return dict(zip(MEANS, map(fmean, zip(*map(measures, trials), strict=True)), strict=True))


def _counts(trials: Iterable[Trial]) -> dict[str, int]:
    rounds = [
        (1, aside.answer.malformed, not turn.laid, len(aside.skipped), aside.cut)
        for state, turns, asides in trials
        for turn, aside in zip(turns[: state.round], asides, strict=False)
    ]
    return {name: sum(counts[place] for counts in rounds) for place, name in enumerate(COUNTS)}


def repetition_rows(state: DialogueState) -> list[dict[str, Any]]:
    """One pair's means for a scene and its counts, in each repetition that it finished.

    A word is whatever stands between spaces. It is new if, case and outer punctuation aside, the architect said it in
    no earlier repetition.
    """
    rows, known, numbers = [], set[str](), [repetition_of(scene, state.length) for scene in range(state.length)]
    unfinished = set(numbers[state.tally.scenes :])
    for repetition in sorted(set(numbers) - unfinished):
        trials = [trial for trial, number in zip(state.trials, numbers, strict=False) if number == repetition]
        said = " ".join(turn.message for trial in trials for turn in trial.turns).casefold().split()
        words = [(re.search(r"\w(?:.*\w)?", word) or [word])[0] for word in said]
        new = fmean(word not in known for word in words) if words else None
        rows.append({"repetition": repetition, **scene_means(trials), "new_words": new, **_counts(trials)})
        known.update(words)
    return rows


def measure_dialogue(episodes: Sequence[DialogueEpisode]) -> dict[str, Any]:
    """Means for a scene, over the dialogues that were `finished`; and counts, over all that was played.

    Of the builder's `answers`, so many were `malformed`, and so many `idle`, in that they laid nothing. So many blocks
    were `skipped`, and so many messages `cut`.
    """
    whole = [scene_means(episode.end.trials) for episode in episodes if episode.end.done]
    means = {name: fmean(pair[name] for pair in whole) if whole else None for name in MEANS}
    counts = _counts(trial for episode in episodes for trial in episode.end.trials)
    return {"pairs": len(episodes), "finished": len(whole), **means, **counts}
