"""A distribution over many actions that have few distinct logits."""

from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.distributions import CategoricalDistribution
from torch import Tensor
from torch.distributions import Categorical

MASKED = -1e8


class Logits(NamedTuple):
    """Each action's logit is that of its kind.

    Attributes:
        by_kind: (batch, kinds).
        kinds: The kind of each action, (batch, actions).
    """

    by_kind: Tensor
    kinds: NDArray[np.unsignedinteger[Any]]

    def by_action(self) -> Tensor:
        """(batch, actions)."""
        return self.by_kind.gather(1, torch.as_tensor(self.kinds.astype(np.int64), device=self.by_kind.device))


class _Masked:
    """One batch of `logits` under `masks`, which are None or of shape (batch, actions)."""

    def __init__(self, logits: Logits, masks: NDArray[np.bool_] | None) -> None:
        self.logits, self.masks = logits, masks

    @cached_property
    def logs(self) -> tuple[Tensor, Tensor]:
        """The log of each kind's chance, and of that of one open action of it. Both are (batch, kinds)."""
        by_kind, kinds = self.logits
        size = by_kind.numel()
        places = kinds + np.arange(0, size, by_kind.shape[1], dtype=np.min_scalar_type(size))[:, None]
        counted = np.bincount(places.ravel() if self.masks is None else places[self.masks], minlength=size)
        counts = torch.as_tensor(counted.astype(np.float32), device=by_kind.device).view(by_kind.shape)
        how_many = counts.clamp(min=1).log()
        of_kind = (by_kind + how_many).where(counts > 0, MASKED).log_softmax(1)
        return of_kind, of_kind - how_many

    def by_action(self) -> Tensor:
        logits = self.logits.by_action()
        return logits if self.masks is None else logits.where(torch.tensor(self.masks, device=logits.device), MASKED)


class ByKind(CategoricalDistribution):
    """SB3's categorical distribution, maskable too, worked out from `Logits`.

    It counts the open actions of each kind, so no float and no gradient is as large as the action space.
    """

    _latest: _Masked | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_latest": None}  # tensors that were made in training cannot be copied

    @property
    def _now(self) -> _Masked:
        assert self._latest is not None, "call proba_distribution first"
        return self._latest

    @property
    def distribution(self) -> Any:
        """The same as PyTorch's, with a logit for each action."""
        return self._latest and Categorical(logits=self._latest.by_action())

    @distribution.setter
    def distribution(self, value: Any) -> None:
        """SB3 clears it at first."""

    def proba_distribution(self, action_logits: Any) -> Self:
        self._latest = _Masked(action_logits, None)
        return self

    def apply_masking(self, masks: Tensor | NDArray[Any] | None) -> None:
        logits = self._now.logits
        if masks is not None:
            masks = np.asarray(masks.cpu() if isinstance(masks, Tensor) else masks, bool).reshape(logits.kinds.shape)
            masks = masks | ~masks.any(1, keepdims=True)  # as in SB3, a row with nothing open has every action
        self._latest = _Masked(logits, masks)

    def log_prob(self, actions: Tensor) -> Tensor:
        now, picked = self._now, actions.cpu().long().flatten().numpy()
        rows = np.arange(len(picked))
        logs = now.logs[1][torch.from_numpy(rows), torch.from_numpy(now.logits.kinds[rows, picked].astype(np.int64))]
        return (
            logs if now.masks is None else logs.where(torch.tensor(now.masks[rows, picked], device=logs.device), MASKED)
        )

    def entropy(self) -> Tensor:
        of_kind, of_action = self._now.logs
        return -(of_kind.softmax(1) * of_action).sum(1)

    def sample(self) -> Tensor:
        """A kind, and then any of its open actions."""
        now, (count, actions) = self._now, self._now.logits.kinds.shape
        below, shares = now.logs[0].detach().softmax(1).cumsum(1).cpu().numpy(), torch.rand(2, count).numpy()
        if np.isnan(below[:, -1]).any():
            raise ValueError("the policy's probabilities are nan")
        kinds = (below < (below[:, -1] * (1 - shares[0]))[:, None]).sum(1, now.logits.kinds.dtype, keepdims=True)
        members = now.logits.kinds == kinds
        found = np.flatnonzero(members if now.masks is None else members & now.masks)
        starts = np.searchsorted(found, np.arange(count + 1) * actions)
        drawn = starts[:-1] + (shares[1] * np.diff(starts)).astype(int)
        return torch.as_tensor(found[drawn] % actions, device=now.logits.by_kind.device)

    def mode(self) -> Tensor:
        return self._now.by_action().argmax(1)
