"""Independent PPO: an architect and a builder invent a language, each from its own observations and rewards.

The architect has a chooser and a speaker, and the builder a listener. Each of the three is a `Policy` with its own
optimiser. All that passes between the seats goes through the environment.
"""

import bisect
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from torch import Tensor, nn

from architect_builder import Library, Run, Training, full_library, vector_env
from architect_builder.agents import check_board
from architect_builder.game import ARCHITECT, MAX_ROUNDS, TOKENS, Moves, Role, TokenLayout
from architect_builder.runs import Checkpoint, TrainingError, one_thread, own_randomness
from architect_builder_baselines.ippo.settings import Settings

Array = NDArray[Any]
Chance = np.random.Generator
CLOSED = -1e4  # the logit of an option that is not open
REWARD_SCALE, GAE_LAMBDA, CLIP, VALUE_WEIGHT = 5.0, 0.5, 0.2, 0.25
COMPARED = 128  # the most meanings whose messages are told apart at once


class Decisions(NamedTuple):
    """What a policy was given and did in n rounds. A decision is one pick from each of its groups of options.

    Attributes:
        inputs: (n, inputs).
        open: Which options could be picked, (n, options).
        picks: The options picked, each counted from the start of its group, (n, groups).
        chances: How likely each pick was, (n, groups).
        values: The returns that it expected, (n,).
    """

    inputs: Array
    open: Array
    picks: Array
    chances: Array
    values: Array


class Stage(NamedTuple):
    """What an update needs: the settings, the share of the learner's training that is `left`, and a generator."""

    method: Settings
    left: float
    chance: Chance


class Policy(nn.Module):
    """One hidden layer, from which come the logits of groups of options of these `sizes`, and a value."""

    def __init__(self, inputs: int, hidden: int, sizes: Sequence[int], spread: float = 0.5) -> None:
        super().__init__()
        self.sizes, self.starts = list(sizes), np.cumsum([0, *sizes])
        self.first, self.last = nn.Linear(inputs, hidden), nn.Linear(hidden, sum(sizes) + 1)
        nn.init.normal_(self.first.weight, std=spread)
        nn.init.normal_(self.last.weight, std=0.01)  # so that all options start about equally likely
        nn.init.zeros_(self.last.bias)
        self.optimiser = torch.optim.Adam(self.parameters(), fused=True)

    def forward(self, inputs: Tensor, open_: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probabilities of all options, (n, options), and the values."""
        *groups, values = self.last(self.first(inputs).relu()).split([*self.sizes, 1], 1)
        masked = (group.where(own, CLOSED) for group, own in zip(groups, open_.split(self.sizes, 1), strict=True))
        return torch.cat([group.log_softmax(1) for group in masked], 1), values[:, 0]

    @torch.no_grad()
    def decide(self, inputs: Array, chance: Chance | None, open_after: Callable[[list[Array]], Any]) -> Decisions:
        """Pick from each group in turn, among the options that are `open_after` the picks so far.

        With no `chance`, it picks the likeliest.
        """
        outputs = self.last(self.first(torch.from_numpy(inputs)).relu())
        if not outputs.sum().isfinite():
            raise TrainingError("a network's output is not finite, so training stopped; lower learning_rate")
        open_, picks, chances = np.empty((len(inputs), self.starts[-1]), bool), list[Array](), []
        logits = outputs.numpy()
        for group in itertools.starmap(slice, itertools.pairwise(self.starts)):
            open_[:, group] = open_after(picks)
            masked = np.where(open_[:, group], logits[:, group], CLOSED)
            if chance:
                odds = torch.from_numpy(masked).softmax(1)
                below = odds.cumsum(1)
                drawn = below[:, -1:] * torch.from_numpy(1 - chance.random((len(odds), 1), np.float32))
                picks.append(torch.searchsorted(below, drawn)[:, 0].numpy())
                chances.append(odds.numpy()[np.arange(len(odds)), picks[-1]])
            else:
                picks.append(masked.argmax(1))
        picked = np.array(picks).T
        return Decisions(inputs, open_, picked, np.array(chances).T if chance else np.ones(picked.shape), logits[:, -1])

    def learn(
        self,
        steps: Sequence[Decisions],
        advantages: Array,
        stage: Stage,
        *,
        entropy: float = 0.0,
        barrier: float = 0.0,
        weights: Array | None = None,
        bonus: Callable[[Tensor, Tensor], Any] = lambda rows, logs: 0.0,
    ) -> float:
        """One pass of PPO over the `steps` of a rollout. Returns the last loss.

        Args:
            steps: Its decisions.
            advantages: How much better each decision did than expected, (steps, copies).
            stage: Where it is in its training.
            entropy: The weight of the entropy bonus.
            barrier: The weight of a bonus for the mean log-probability of the open options. Unlike entropy, that still
                pulls on an option which has become very unlikely.
            weights: How much each decision counts, in all but the entropy.
            bonus: What else to raise, given some rows of the rollout and their log-probabilities.
        """
        inputs, open_, picks, chances, values = (torch.from_numpy(np.concatenate(p)) for p in zip(*steps, strict=True))
        returns, picks = values + torch.from_numpy(advantages.ravel()).float(), picks + torch.tensor(self.starts[:-1])
        counted = torch.ones(len(returns)) if weights is None else torch.from_numpy(weights.ravel()).float()
        gains = (counted * (returns - values) / (advantages.std() + 0.1))[:, None]
        evenly = torch.cat([group / group.sum(1, keepdim=True) for group in open_.float().split(self.sizes, 1)], 1)
        self.optimiser.param_groups[0]["lr"] = stage.method.learning_rate * min(1, 3 * stage.left)
        for rows in torch.from_numpy(stage.chance.permutation(len(returns))).split(stage.method.batch_size):
            logs, expected = self(inputs[rows], open_[rows])
            ratios, gain = logs.gather(1, picks[rows]).exp() / chances[rows], gains[rows]
            surrogate = torch.min(ratios * gain, ratios.clamp(1 - CLIP, 1 + CLIP) * gain).sum(1).mean()
            # The exponential of a closed option's log is many times slower than any other.
            odds = logs.clamp(min=-50).exp()
            spread = (logs * (barrier * counted[rows, None] * evenly[rows] - entropy * odds)).sum(1).mean()
            error = (counted[rows] * (expected - returns[rows]).square()).mean()
            loss = VALUE_WEIGHT * error - surrogate - stage.left**2 * spread - bonus(rows, logs)
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
        return float(loss.detach())


class Seat(nn.Module):
    """An `Agent` that plays its likeliest picks, and remembers nothing between rounds."""

    def __init__(self, layout: Any, library: Library, options: dict[str, Any]) -> None:
        super().__init__()
        self.layout, self.board, self.library, self.options = layout, layout.board, library, options
        self.in_tokens = isinstance(layout, TokenLayout)

    def sit(self, moves: Moves) -> None:
        check_board(self, self.board, moves)

    def reset(self, scene: object) -> None:
        """An episode begins."""


class Said(NamedTuple):
    """An architect's turn in n copies: where it looked, which entry it chose, and what it said for that."""

    cells: Array
    chosen: Decisions
    spoken: Decisions


class Architect(Seat):
    """Looks at the first missing cell where a block fits, chooses an entry that fits there, and speaks for it.

    The chooser sees the missing cells as they lie around that one, and learns from the rewards. The speaker sees only
    a meaning: the entry and, unless a pointer carries them, its x and y. Its reward is to see the builder lay that.
    """

    def __init__(self, layout: Any, library: Library, options: dict[str, Any], hidden: int) -> None:
        super().__init__(layout, library, options)
        width, height, self.pointer = self.board.width, self.board.height, options.get("pointer", False)
        shapes = np.zeros((len(library), height, 2 * width - 1), np.float32)
        for slot, entry in enumerate(library):
            for x, y in entry.cells:
                shapes[slot, y, x + width - 1] = 1
        self.shapes, self.sizes = shapes.reshape(len(library), -1).T.copy(), shapes.sum((1, 2))
        x, y = self.board.xy(np.arange(layout.cells))
        self.places = np.hstack([np.eye(width, dtype=np.float32)[x], np.eye(height, dtype=np.float32)[y]])
        self.slots = np.eye(len(library), dtype=np.float32)
        message = [layout.vocab_size] * layout.message_length if self.in_tokens else [layout.capacity]
        self.chooser = Policy(len(self.shapes) + width + height + 2, hidden // 2, [len(library)], spread=0.05)
        self.speaker = Policy(len(library) + (width + height) * (not self.pointer), hidden, message)
        self.intent: Any = None

    def around(self, grids: Array, cells: Array) -> tuple[Array, Array]:
        """Grids (n, height, width) as they lie beside and above `cells`, and which entries lie wholly on them there."""
        (count, height, width), (x, y) = grids.shape, self.board.xy(cells)
        padded = np.zeros((count, 2 * height - 1, 3 * width - 2), np.int8)
        padded[:, :height, width - 1 : 2 * width - 1] = grids
        windows = sliding_window_view(padded, (height, 2 * width - 1), (1, 2))[np.arange(count), y, x]
        windows = windows.reshape(count, -1).astype(np.float32)
        return windows, windows @ self.shapes == self.sizes

    def choose(self, observations: Array, chance: Chance | None) -> tuple[Array, Decisions]:
        """The cells that it looks at, and its choices. Where no block fits, it means the no-op."""
        planes = self.layout.planes(observations)
        missing, beside = planes["missing"], np.zeros_like(planes["missing"])
        beside[:, :, :-1] = missing[:, :, 1:]
        beside[:, :-1] |= missing[:, 1:]
        beside &= missing
        beside[:, -1, -1] = 1
        cells = beside.reshape(len(missing), -1).argmax(1)
        windows, fits = self.around(missing, cells)
        fits[:, 0] |= cells == self.layout.no_op
        behind = missing.sum((1, 2), np.float32) - windows.sum(1)
        counts = np.log1p(np.stack([planes["rounds"], behind], 1), dtype=np.float32)
        return cells, self.chooser.decide(np.hstack([windows, self.places[cells], counts]), chance, lambda _: fits)

    def speak(self, cells: Array, chosen: Decisions, chance: Chance | None) -> tuple[Said, Array]:
        """Its turn, and its actions."""
        entries = self.slots[chosen.picks[:, 0]]
        meanings = entries if self.pointer else np.hstack([entries, self.places[cells]])
        spoken = self.speaker.decide(meanings, chance, lambda _: True)
        actions = spoken.picks if self.in_tokens else self.board.codec.encode(spoken.picks[:, 0], cells)
        return Said(cells, chosen, spoken), actions

    def act(self, observation: Any, mask: Any) -> Any:
        with one_thread():
            cells, chosen = self.choose(observation[None], None)
            (action,) = self.speak(cells, chosen, None)[1]
        slot = int(chosen.picks[0, 0])
        self.intent = (slot, int(cells[0])) if self.in_tokens else slot
        return None if cells[0] == self.layout.no_op else action

    def understood(self, said: Said, before: Array, after: Array) -> Array:
        """Whether the builder laid just what was meant, from the architect's own observations either side of that."""
        added, slots = self.layout.planes(after)["built"] - self.layout.planes(before)["built"], said.chosen.picks[:, 0]
        fits = self.around(added, said.cells)[1][np.arange(len(slots)), slots]
        return fits & (added.sum((1, 2), np.int16) == self.sizes[slots])

    def learn_from(
        self, said: list[Said], understood: Array, rewards: Array, ended: Array, then: Array, stage: Stage
    ) -> float:
        """From a rollout, whose arrays have shape (steps, copies), and the observations that came `then`."""
        (looked, chosen, spoken), (method, left, chance) = zip(*said, strict=True), stage
        values = np.stack([step.values for step in (*chosen, self.choose(then, None)[1])])
        carried = method.gamma * ~ended
        advantages = rewards + carried * values[1:] - values[:-1]
        for step in reversed(range(len(said) - 1)):
            advantages[step] += GAE_LAMBDA * carried[step] * advantages[step + 1]
        # Early on, an entry is not blamed for being misunderstood, or it would be dropped before it had a word.
        weights = np.where(understood, 1, (1 - left) ** 4)
        loss = self.chooser.learn(chosen, advantages, stage, entropy=method.entropy, weights=weights)

        slots, cells = np.concatenate([step.picks[:, 0] for step in chosen]), np.concatenate(looked)
        meanings = slots if self.pointer else self.board.codec.encode(slots, cells)
        # Each meaning counts about as much as any other, or a rare one would be left with another's word.
        _, which, counts = np.unique(meanings, return_inverse=True, return_counts=True)
        weights = (cells != self.layout.no_op) * len(which) / len(counts) / (counts[which] + 4)

        def distinctness(rows: Tensor, logs: Tensor) -> Tensor:
            """`alike` is the log of the chance that two meanings draw the same message."""
            one_of_each = chance.permutation(np.unique(meanings[rows.numpy()], return_index=True)[1])[:COMPARED]
            odds = logs[torch.from_numpy(one_of_each)].exp()
            odds = odds.view(len(one_of_each), len(self.speaker.sizes), -1).transpose(0, 1)
            alike = (odds @ odds.transpose(1, 2) + 1e-9).log().sum(0)
            shared = (alike.exp() * (1 - torch.eye(len(alike)))).sum(1)
            return left * method.distinctness * (method.consistency * alike.diagonal() - (shared + 0.1).log()).mean()

        surprises, barrier = understood - np.stack([step.values for step in spoken]), method.speaker_barrier
        return loss + self.speaker.learn(spoken, surprises, stage, barrier=barrier, weights=weights, bonus=distinctness)


class Builder(Seat):
    """Its listener sees only the message. It picks a cell and then an entry, among those that the mask leaves open."""

    def __init__(self, layout: Any, library: Library, options: dict[str, Any], hidden: int) -> None:
        super().__init__(layout, library, options if "game" in options else {**options, "builder_actions": "library"})
        self.listener = Policy(layout.seat_at - layout.word_at, hidden, [layout.cells, layout.capacity])

    def answer(self, observations: Array, masks: Array, chance: Chance | None) -> tuple[Decisions, Array]:
        """Its turn, and its actions."""
        message = observations[:, self.layout.word_at : self.layout.seat_at].astype(np.float32)
        legal, every = masks.view(bool).reshape(len(masks), -1, self.layout.cells), np.arange(len(masks))
        heard = self.listener.decide(
            message, chance, lambda picks: legal[every, :, picks[0]] if picks else legal.any(1)
        )
        return heard, self.board.codec.encode(heard.picks[:, 1], heard.picks[:, 0])

    def act(self, observation: Any, mask: Any) -> int:
        with one_thread():
            return int(self.answer(observation[None], np.asarray(mask, np.int8)[None], None)[1][0])

    def learn_from(self, heard: list[Decisions], rewards: Array, stage: Stage) -> float:
        """From a rollout. Each round is judged by its own reward alone."""
        advantages, method = rewards - np.stack([step.values for step in heard]), stage.method
        return self.listener.learn(heard, advantages, stage, entropy=method.entropy, barrier=method.listener_barrier)


class Population(nn.Module):
    """The `architects` and `builders` of a run, as `saved` or else fresh, and the environment that they train in."""

    def __init__(self, method: Settings, run: Run, copies: int, saved: Checkpoint | None) -> None:
        super().__init__()
        library, in_tokens = saved.library if saved else full_library(run.task, run.capacity), run.setup.game == TOKENS
        options = run.env_options(library=library, **({} if in_tokens else {"vocabulary": "free"}))
        self.envs = vector_env(copies, max_cycles=MAX_ROUNDS, **options)  # which shows architects how episodes ended
        needs = ("game", "message_length", "vocab_size") if in_tokens else ("vocabulary", "pointer")
        self.seat = self.envs.layout, library, {name: getattr(self.envs, name) for name in needs}, method.hidden
        self.architects: Any = nn.ModuleList(Architect(*self.seat) for _ in range(method.population))
        self.builders: Any = nn.ModuleList(Builder(*self.seat) for _ in range(method.population))
        if saved:
            self.load_state_dict({name: torch.from_numpy(array) for name, array in saved.arrays.items()})


def practise(
    envs: Any, seen: dict[str, Array], architect: Architect, builder: Builder, architects: Stage, builders: Stage
) -> tuple[dict[str, Array], dict[str, float]]:
    """One rollout, and each seat's update. Returns what the architects see next, and numbers to log."""
    said, heard, outcomes = [], [], []
    for _ in range(architects.method.n_steps):
        before = seen["observation"]
        turn, messages = architect.speak(*architect.choose(before, architects.chance), architects.chance)
        told = envs.speak(messages)
        answer, actions = builder.answer(told["observation"], told["action_mask"], builders.chance)
        seen, reward, terminated, truncated, info = envs.build(actions)
        said.append(turn)
        heard.append(answer)
        was_understood = architect.understood(turn, before, info["final_observation"])
        outcomes.append((was_understood, REWARD_SCALE * reward, terminated | truncated))
    understood, rewards, ended = map(np.stack, zip(*outcomes, strict=True))
    return seen, {
        "architect_loss": architect.learn_from(said, understood, rewards, ended, seen["observation"], architects),
        "builder_loss": builder.learn_from(heard, rewards, builders),
        "understood": understood.mean(),
    }


def train(method: Settings, run: Training) -> None:
    """A resumed run goes on from the saved networks, with fresh optimisers."""
    played, total, count = run.totals["interactions"], method.rounds, method.population
    chance, every = np.random.default_rng([run.setup.seed, played]), method.new_builder_every or total
    changes = range(every, total - every + 1, every)  # the rounds at which the oldest builder is replaced
    lives = [[0, *changes[place::count], total] for place in range(count)]
    run.start_clock()
    with one_thread(), own_randomness():
        torch.manual_seed(chance.integers(2**63))
        everyone = Population(method, run, method.envs, run.restore())
        architects, builders, own = everyone.architects, everyone.builders, chance.spawn(2)
        seen, _ = everyone.envs.reset(seed=int(chance.integers(2**62)))

        def report(logged: dict[str, Any]) -> None:
            run.report(architects[0], builders[0], progress=min(1, played / total), interactions=played, **logged)
            run.save(architects[0].library, everyone.state_dict())

        if not run.totals["reports"]:
            report({})
        while played < total:
            speaking, building = chance.integers(count, size=2)
            at = bisect.bisect_right(lives[building], played)
            born, dies = lives[building][at - 1 : at + 1]  # each builder explores less as its own life goes on
            stages = Stage(method, 1 - played / total, own[0]), Stage(method, (dies - played) / (dies - born), own[1])
            seen, logged = practise(everyone.envs, seen, architects[speaking], builders[building], *stages)
            for name, value in logged.items():
                run.check_finite(name, value)
            before, played = played, played + method.envs * method.n_steps
            for number in range(bisect.bisect_right(changes, before), bisect.bisect_right(changes, played)):
                builders[number % count] = Builder(*everyone.seat)
            if played * method.reports // total > before * method.reports // total:
                report(logged)


def load(method: Settings, run: Run, role: Role) -> list[Any]:
    with own_randomness():
        everyone = Population(method, run, 1, run.checkpoint)
    return list(everyone.architects if role == ARCHITECT else everyone.builders)
