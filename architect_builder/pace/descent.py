"""Gradient descent on `signalling_loss` with the backward pass written out, which takes far fewer operations."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from architect_builder.pace.networks import CERTAIN, Builder, Games, Speaker, signalling_term
from architect_builder.pace.settings import Settings
from architect_builder.runs import one_thread

Array = NDArray[Any]
Linear = Callable[..., Tensor]
_ONEDNN = torch.backends.mkldnn.is_available()
_relu_backward = torch.ops.aten.threshold_backward.default
_rows_backward = torch.ops.aten.embedding_dense_backward.default
_softmax_backward = torch.ops.aten._softmax_backward_data.default


def _blas(x: Tensor, weight: Tensor, bias: Tensor | None = None, relu: bool = False) -> Tensor:
    y = F.linear(x, weight, bias)
    return y.relu_() if relu else y


def _onednn(x: Tensor, weight: Tensor, bias: Tensor | None = None, relu: bool = False) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "relu" if relu else "none", [], "")


def linear_for(batch: Tensor, batch_size: int) -> Linear:
    """How to compute `x @ weight.T + bias` for this batch.

    oneDNN uses a CPU's widest vector units, which PyTorch's BLAS does only on Intel's. But it compiles and keeps a
    kernel for every shape, so it gets only the full batches.
    """
    return _onednn if _ONEDNN and batch.is_cpu and batch.shape[0] == batch_size else _blas


@contextmanager
def fast_math() -> Iterator[None]:
    with one_thread(), torch.inference_mode():
        yield


class Adam:
    """PyTorch's fused Adam kernel on one network, without the optimiser class's cost at each step."""

    def __init__(self, network: nn.Module, learning_rate: float) -> None:
        self.learning_rate = learning_rate
        self.first, self.second = ([torch.zeros_like(p) for p in network.parameters()] for _ in range(2))
        self.count = self.first[0].new_zeros(())

    def state(self) -> dict[str, Tensor]:
        moments = {
            f"{name}.{i}": tensor for name in ("first", "second") for i, tensor in enumerate(getattr(self, name))
        }
        return {"count": self.count, **moments}

    def step(self, parameters: list[Tensor], gradients: list[Tensor]) -> None:
        self.count.add_(1)
        torch._fused_adam_(
            parameters, gradients, self.first, self.second, [], [self.count] * len(parameters),
            lr=self.learning_rate, beta1=0.9, beta2=0.999, weight_decay=0.0, eps=1e-8, amsgrad=False, maximize=False,
        )  # fmt: skip


def builder_gradients(
    builder: Builder,
    weights: list[Tensor],
    linear: Linear,
    grids: Tensor,
    words: Tensor,
    pointers: Tensor,
    targets: Tensor,
) -> tuple[Tensor, Tensor, list[Tensor]]:
    """The builder's logits, the gradient at its first layer, and the gradients of its parameters, `weights`."""
    from_word, b1, w2, b2, w3, b3, *context = weights
    h1 = from_word.index_select(0, words)
    if context:
        grids = grids.float()
        h1.add_(linear(grids, context[0].T, b1))
        if len(context) > 1:
            h1.add_(context[1].index_select(0, pointers))
    else:
        h1.add_(b1)
    h2 = linear(h1.relu_(), w2.T, b2, relu=True)
    logits = outputs = linear(h2, w3.T, b3)
    if not context:
        offsets = builder.offsets.index_select(0, pointers)
        logits = outputs.gather(1, offsets).masked_fill_(grids > 0, CERTAIN)
    d3 = logits.sigmoid().sub_(targets).mul_(1 / targets.numel())
    if not context:
        d3 = torch.zeros_like(outputs).scatter_(1, offsets, d3)
    d2 = _relu_backward(linear(d3, w3), h2, 0)
    d1 = _relu_backward(linear(d2, w2), h1, 0)
    gradients = [_rows_backward(d1, words, len(from_word), -1, False), d1.sum(0)]
    gradients += [linear(h1.T, d2.T), d2.sum(0), linear(h2.T, d3.T), d3.sum(0)]
    if context:
        gradients.append(linear(grids.T, d1.T))
        if len(context) > 1:
            gradients.append(_rows_backward(d1, pointers, len(context[1]), -1, False))
    return logits, d1, gradients


class Descent:
    """Plays signalling games batch by batch, and updates both networks after each."""

    def __init__(self, speaker: Speaker, builder: Builder, adams: tuple[Adam, Adam], settings: Settings) -> None:
        self.speaker, self.builder, self.adams, self.settings = speaker, builder, adams, settings

    def batches(self, games: Games, entries: int) -> Iterator[tuple[Tensor, Tensor, list[Tensor], list[Tensor]]]:
        """For each batch: the words heard, the builder's logits, and the gradients of the speaker and the builder."""
        builder, s = self.builder, self.settings
        from_entry, c1, v2, c2 = (p.detach() for p in self.speaker.parameters())
        weights = [p.detach() for p in builder.parameters()]
        to_entry, v2_t = torch.zeros_like(from_entry), v2.T
        from_entry, to_used, claims = from_entry[:entries], to_entry[:entries], self.speaker.claims[:entries]
        meant, heat, noisy = (
            torch.eye(entries, device=v2.device).index_select(0, games.slots),
            1 / s.temperature,
            games.misheard is not None,
        )
        columns: list[Any] = [
            meant,
            games.grids,
            games.pointers,
            games.targets,
            games.gumbel,
            games.misheard if noisy else games.slots,
        ]
        for slots, grids, pointers, targets, gumbel, misheard in zip(
            *(c.split(s.batch_size) for c in columns), strict=True
        ):
            hidden = (from_entry + c1).relu_()
            logits = (claims + c2).addmm_(hidden, v2)
            soft = torch.addmm(gumbel, slots, logits, beta=heat, alpha=heat).softmax(1)
            words = soft.max(1).indices
            if noisy:
                words = torch.where(misheard < 0, words, misheard)
            linear = linear_for(words, s.batch_size)
            guess, d1, builders = builder_gradients(builder, weights, linear, grids, words, pointers, targets)

            d_soft = linear(d1, weights[0])
            if noisy:
                d_soft *= misheard[:, None] < 0
            p = logits.softmax(1)
            d_p = p.sum(0).add_(1e-9 * entries).log_() - logits  # up to a constant in each row, which the softmax drops
            d_logits = _softmax_backward(d_p, p, 1, p.dtype)
            d_logits.addmm_(
                slots.T, _softmax_backward(d_soft, soft, 1, p.dtype), beta=s.signalling / entries, alpha=heat
            )
            torch.ops.aten.threshold_backward.grad_input(d_logits @ v2_t, hidden, 0, grad_input=to_used)
            yield words, guess, [to_entry, to_used.sum(0), hidden.T @ d_logits, d_logits.sum(0)], builders

    def play(self, games: Games, entries: int) -> tuple[Array, Array, float]:
        """Returns the word heard in each game, whether the builder got it exactly right, and the last batch's loss."""
        parameters = [[p.detach() for p in network.parameters()] for network in (self.speaker, self.builder)]
        heard, guesses = list[Tensor](), []
        for words, guess, speakers, builders in self.batches(games, entries):
            if (len(heard) + 1) * self.settings.batch_size >= len(games.slots):
                loss = F.binary_cross_entropy_with_logits(guess, games.targets[-len(guess) :].float())
                loss += self.settings.signalling * signalling_term(self.speaker(entries))
            self.adams[0].step(parameters[0], speakers)
            self.adams[1].step(parameters[1], builders)
            heard.append(words)
            guesses.append(guess.signbit())
        empty = torch.cat(guesses).cpu().numpy()
        return torch.cat(heard).cpu().numpy(), (empty != games.targets.cpu().numpy().view(bool)).all(1), loss.item()
