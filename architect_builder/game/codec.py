"""The integer form of a message or a placement, which is what the RL libraries call an action."""

from typing import Any


class Codec:
    """An action is `slot * cells + cell`, where a message's word is the slot and its pointer the cell.

    Both methods take numbers, arrays or tensors.
    """

    def __init__(self, cells: int) -> None:
        self.cells = cells

    def encode(self, slot: Any, cell: Any) -> Any:
        return slot * self.cells + cell

    def decode(self, action: Any) -> tuple[Any, Any]:
        slot = action // self.cells
        return slot, action - slot * self.cells
