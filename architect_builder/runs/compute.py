"""Settings for PyTorch that every method wants."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from architect_builder.errors import InputError

_WITHIN = ContextVar("within one_thread", default=False)


@contextmanager
def one_thread() -> Iterator[None]:
    """Networks this small train fastest on one thread without denormal numbers, and give the same numbers on any core
    count.
    """
    import torch

    if _WITHIN.get():
        yield
        return
    threads, entered = torch.get_num_threads(), _WITHIN.set(True)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        _WITHIN.reset(entered)
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


def check_device(device: str) -> None:
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("device 'cuda' was asked for, but PyTorch finds no GPU; use 'cpu'")


@contextmanager
def own_randomness() -> Iterator[None]:
    """Leave the caller's global generators as they were, whatever is seeded or drawn inside."""
    import torch

    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
