"""The policy-and-value network that every learned synthesiser uses."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from architect_builder.game import Board, Moves, cells_of, unpack
from architect_builder_baselines.spatial import Scorer, Stamps
from architect_builder_baselines.synthesis.search import Advice, Node, fitting

ProgramView = Literal["text", "both", "grid"]
TEXT_UNITS, TEXT_PLANES = 64, 2
GAIN = 10.0  # lets the one logit of all other actions move as fast as the network's outputs
NEVER = -1e9

_stamps = lru_cache(maxsize=8)(Stamps)


class Choices(NamedTuple):
    """A node's legal actions as the network sees them: those on `wanted` cells, and the set of the `others`."""

    node: Node
    wanted: int
    actions: list[int]
    others: int


class Network(nn.Module):
    """Scores each action that lies on wanted cells; all other actions share one learned logit.

    The view is what it knows of the program so far. "grid": only the cells that running it leaves missing, so any
    board will do. "text": only its instructions, read by a GRU, beside the goal. "both": the two together.
    """

    def __init__(self, board: Board, capacity: int, view: ProgramView, channels: int) -> None:
        super().__init__()
        self.view = view
        self.scorer = Scorer(2 + TEXT_PLANES * (view != "grid"), channels)
        self.cost = nn.Sequential(nn.Linear(channels, channels), nn.ReLU(), nn.Linear(channels, 1))
        self.other = nn.Parameter(torch.zeros(()))
        if view != "grid":
            self.slots, self.cells = nn.Embedding(capacity, TEXT_UNITS), nn.Embedding(board.cells, TEXT_UNITS)
            self.reader, self.to_planes = (
                nn.GRU(TEXT_UNITS, TEXT_UNITS, batch_first=True),
                nn.Linear(TEXT_UNITS, TEXT_PLANES * board.cells),
            )

    def options(self, moves: Moves, node: Node) -> Choices:
        if self.view == "text":  # which moves are still legal would give the execution away
            actions = moves.within(node.goal)
            return Choices(node, node.goal, list(cells_of(actions)), moves.inside ^ actions)
        wanted, legal = node.goal & ~node.built, moves.legal(node.built)
        actions = moves.within(wanted) & legal
        return Choices(node, wanted, list(cells_of(actions)), legal ^ actions)

    def forward(self, moves: Moves, batch: Sequence[Choices]) -> tuple[Tensor, Tensor]:
        """Log-probabilities (batch, 1 + most actions) and values (batch,).

        Column 0 is for all the other actions together, and column 1 + i for action i.
        """
        board = moves.board
        grids = np.array(
            [unpack(o.wanted | (o.node.goal ^ o.wanted) << board.cells, 2 * board.cells) for o in batch], np.float32
        )
        planes = torch.from_numpy(grids).view(len(batch), 2, board.height, board.width)
        wanted = planes[:, 0].flatten(1)
        if self.view != "grid":
            planes = torch.cat([planes, self._read(board, [o.node.program for o in batch])], 1)
        features = self.scorer.embed(planes, wanted)
        counts = np.array([len(o.actions) for o in batch])
        rows, columns = map(torch.from_numpy, np.nonzero(np.arange(counts.max()) < counts[:, None]))
        actions = torch.from_numpy(np.array([action for o in batch for action in o.actions], np.int64))
        scores = self.scorer(features, wanted, _stamps(moves), rows, actions)
        others = torch.tensor([o.others.bit_count() for o in batch]).log().clamp(min=NEVER / 2) + self.other * GAIN
        logits = torch.cat(
            [others[:, None], scores.new_full((len(batch), counts.max()), NEVER).index_put_((rows, columns), scores)], 1
        )
        costs = F.softplus(
            self.cost(features)[..., 0] - 3
        )  # each wanted cell lowers the value, so it carries over to larger scenes
        return logits.log_softmax(1), (costs * wanted).sum(1).neg().exp()

    def _read(self, board: Board, programs: Sequence[tuple[int, ...]]) -> Tensor:
        lengths = torch.tensor([len(program) for program in programs])
        longest = max(1, int(lengths.max()))
        text = torch.tensor([program + (0,) * (longest - len(program)) for program in programs])
        slots, cells = board.codec.decode(text)
        states = F.pad(self.reader(self.slots(slots) + self.cells(cells))[0], (0, 0, 1, 0))
        return self.to_planes(states[torch.arange(len(programs)), lengths]).view(
            -1, TEXT_PLANES, board.height, board.width
        )

    def guide(self, moves: Moves, nodes: Sequence[Node]) -> list[Advice]:
        """Advice for a search. A search runs its programs, so it tries only actions that fit, whatever the view."""
        batch = [self.options(moves, node) for node in nodes]
        if self.view == "text":
            batch = [o._replace(actions=fitting(moves, o.node.goal, o.node.built)) for o in batch]
        with torch.inference_mode():
            log_p, values = self(moves, batch)
            priors = (log_p[:, 1:].softmax(1) + 1e-12).tolist()
        return [
            Advice(o.actions, p[: len(o.actions)], value)
            for o, p, value in zip(batch, priors, values.tolist(), strict=True)
        ]

    def likeliest(self, moves: Moves, node: Node) -> int:
        """The policy's likeliest action, with no search."""
        options = self.options(moves, node)
        with torch.inference_mode():
            log_p = self(moves, [options])[0][0].numpy()
        each = np.concatenate([log_p[:1] - np.log(max(1, options.others.bit_count())), log_p[1:]])
        return (
            options.actions[best - 1] if (best := int(each.argmax())) else next(cells_of(options.others), moves.no_op)
        )
