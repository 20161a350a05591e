"""Long loops say how far they are, to whoever is showing progress."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from contextvars import ContextVar

Update = Callable[[float, str], None]
DISPLAY: ContextVar[Callable[[], AbstractContextManager[Update]] | None] = ContextVar("display", default=None)
"""Opens a bar, which is then given the share done and a text. The command line sets it."""
PATIENCE = 2.0  # seconds before a loop's bar appears, and between its updates


def tracked[T](items: Iterable[T], what: str, total: int) -> Iterator[T]:
    """`items`, of which there are about `total`."""
    display, update, shown = DISPLAY.get(), None, time.monotonic()
    with ExitStack() as bars:
        for done, item in enumerate(items):
            if display and time.monotonic() >= shown + PATIENCE:
                update, shown = update or bars.enter_context(display()), time.monotonic()
                update(min(1, done / max(1, total)), what)
            yield item
