"""What made a result: the versions of packages, and a digest of the code."""

import hashlib
import platform
import secrets
import sys
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from architect_builder.runs.method import Method

PACKAGES = (
    "architect-builder",
    "numpy",
    "scipy",
    "gymnasium",
    "pettingzoo",
    "torch",
    "stable-baselines3",
    "sb3-contrib",
)


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in PACKAGES:
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            continue
    return found


@cache
def code_of(plugin: type) -> str:
    """A digest of the source of the packages that define a method or a learner, this one among them.

    Code that is in no file, as in a notebook, cannot be told from an edit of it. It gets a digest that is new.
    """
    found = hashlib.sha256()
    for name in sorted({base.__module__.partition(".")[0] for base in plugin.__mro__} - sys.stdlib_module_names):
        module = sys.modules.get(name)
        files = [path for folder in getattr(module, "__path__", ()) for path in sorted(Path(folder).rglob("*.py"))]
        for path in files or [Path(getattr(module, "__file__", None) or "")]:
            found.update(path.read_bytes() if path.is_file() else secrets.token_bytes())
    return found.hexdigest()


def code_of_method(method: Method) -> str:
    """A short digest of its code, and that of the plug-ins that its options name."""
    return hashlib.sha256("".join(map(code_of, [type(method), *method.plugins()])).encode()).hexdigest()[:12]
