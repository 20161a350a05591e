"""A method's whole state as one safetensors file, so that it is saved all at once and never unpickled."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from architect_builder.errors import InputError, check_format, reading
from architect_builder.files import write_bytes
from architect_builder.game import Library

FORMAT = 1


class Checkpoint(NamedTuple):
    """What a method saved, and in `totals` the run's counters at that moment."""

    library: Library
    arrays: dict[str, NDArray[Any]]
    state: dict[str, Any]
    totals: dict[str, Any]

    def section(self, prefix: str) -> dict[str, NDArray[Any]]:
        """The arrays named `prefix.*`, without the prefix."""
        return {
            name.removeprefix(f"{prefix}."): array
            for name, array in self.arrays.items()
            if name.startswith(f"{prefix}.")
        }

    def write(self, path: Path) -> None:
        text = json.dumps(
            {"format": FORMAT, "library": self.library.to_json(), "state": self.state, "totals": self.totals}
        )
        arrays = {name: np.asarray(array, order="C") for name, array in self.arrays.items()}
        write_bytes(path, safetensors.numpy.save(arrays, {"json": text, "sha256": _digest(text, arrays)}))

    @classmethod
    def read(cls, path: Path) -> Checkpoint:
        with reading(path):
            try:
                with safetensors.safe_open(path, "np") as file:
                    metadata, arrays = file.metadata(), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            except safetensors.SafetensorError as error:
                raise InputError(f"damaged or truncated ({error})") from None
            data = json.loads(metadata["json"])
            check_format(data, FORMAT)
            if _digest(metadata["json"], arrays) != metadata["sha256"]:
                raise InputError("damaged: its contents do not match their checksum")
            return cls(Library.from_json(data["library"]), arrays, data["state"], data["totals"])


def _digest(text: str, arrays: Mapping[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].dtype}{arrays[name].shape}".encode())
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
