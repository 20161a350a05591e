"""PyTorch's Adam, over state that a checkpoint can hold."""

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class AdamState:
    """What Adam knows of one network."""

    def __init__(self, network: nn.Module) -> None:
        self.parameters: list[Tensor] = list(network.parameters())
        self.first, self.second = ([torch.zeros_like(p) for p in self.parameters] for _ in range(2))
        self.counts = [p.new_zeros(()) for p in self.parameters]

    def arrays(self) -> dict[str, Tensor]:
        """Its numbers by name. The parameters' counts of steps are equal, so the first stands for all."""
        moments = {"first": self.first, "second": self.second}
        named = {f"adam.{name}.{i}": tensor for name, tensors in moments.items() for i, tensor in enumerate(tensors)}
        return {"adam.count": self.counts[0], **named}


def descend(loss: Tensor, learning_rate: float, *states: AdamState) -> None:
    """One step of Adam down `loss`, for the networks of `states`.

    It is the function behind `torch.optim.Adam`, whose own book-keeping would add a tenth to each batch.
    """
    loss.backward()
    parameters, first, second, counts = (
        [tensor for state in states for tensor in getattr(state, name)]
        for name in ("parameters", "first", "second", "counts")
    )
    with torch.no_grad():
        adam(
            parameters, [p.grad for p in parameters], first, second, [], counts, fused=True,
            lr=learning_rate, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False,
        )  # fmt: skip
    for parameter in parameters:
        parameter.grad = None
