"""Finding the files of the public structures.

They are by Wong, McCarthy, Grand, Friedman, Tenenbaum, Andreas, Hawkins and Fan (2022), under the MIT licence.
"""

import os
from pathlib import Path
from typing import NamedTuple

from architect_builder.errors import InputError

FOLDER_VARIABLE = "ARCHITECT_BUILDER_DATA"
SOURCE = (
    "https://raw.githubusercontent.com/cogtoolslab/lax-cogsci22/92dae8289109c59d572cfa402b1f011f581faa01/data/summaries"
)
CREDIT = "Structures by Wong, McCarthy, Grand, Friedman, Tenenbaum, Andreas, Hawkins and Fan (2022); MIT licence."


class Published(NamedTuple):
    """A file, its checksum and, where we know it, the hash of its task, which re-saving the file does not change."""

    file: str
    sha256: str
    task_hash: str | None = None


STRUCTURES = {
    "bridges": Published(
        "bridge_programs_all.csv", "65512524fe124ef0d007c20d6d096c50537d2e28e04022d7c284fa0ea6927e14", "100257218393"
    ),
    "cities": Published(
        "city_programs_all.csv", "29796bfe1c3aa68f63f8d724df761c78f08ecb18d3c5391be417f29743d35ff7", "74121e4e9252"
    ),
    "castles": Published(
        "castle_programs_all.csv", "1201d1d21d478838f9f7a5f69eb8a5375a9a735f3954ad06601cd4a722425a04", "248795206843"
    ),
    "houses": Published("house_programs_all.csv", "1404546fca155786f531f4368cb654548ddcb5a1855d983fc7a0fd1ca385a4cb"),
}


def is_here(name: str) -> bool:
    """Whether its file can be had with no download."""
    import pooch

    folders = filter(None, [os.environ.get(FOLDER_VARIABLE), pooch.os_cache("architect-builder")])
    return any(Path(folder, STRUCTURES[name][0]).expanduser().exists() for folder in folders)


def file_of(name: str) -> Path:
    """The file in the user's folder or else in the cache, to which it is downloaded once."""
    file, checksum, _ = STRUCTURES[name]
    if (folder := os.environ.get(FOLDER_VARIABLE)) and (own := Path(folder, file).expanduser()).exists():
        return own
    import pooch

    log, url, cache = pooch.get_logger(), f"{SOURCE}/{file}", pooch.os_cache("architect-builder")
    silent, log.disabled = log.disabled, True
    try:
        return Path(pooch.retrieve(url, f"sha256:{checksum}", file, cache, progressbar=True))
    except (OSError, ValueError) as error:
        cause = "what arrived has the wrong checksum" if type(error) is ValueError else type(error).__name__
        place = folder or f"a folder, and set {FOLDER_VARIABLE} to that folder"
        raise InputError(f"{name} could not be downloaded ({cause}); get {url} and put it in {place}") from None
    finally:
        log.disabled = silent
