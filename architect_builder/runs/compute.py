"""Settings for PyTorch that every method wants."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from architect_builder.errors import InputError


@contextmanager
def one_thread() -> Iterator[None]:
    """Networks this small train fastest on one thread without denormal numbers, and give the same numbers on any core
    count.
    """
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


def check_device(device: str) -> None:
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("device 'cuda' was asked for, but PyTorch finds no GPU; use 'cpu'")
