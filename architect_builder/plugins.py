"""Finding methods and library learners through their entry points."""

import sys
from importlib.metadata import entry_points

from architect_builder.errors import InputError, unknown


def plugin_names(group: str) -> list[str]:
    return sorted(entry_points(group=group).names)


def find_plugin[T](group: str, kind: str, name: str, base: type[T], remedy: str = "import its module first") -> type[T]:
    """The subclass of `base` with this name. No stored name can make it import a module that is not a plug-in."""
    module, colon, attribute = name.partition(":")
    if colon:
        found = vars(sys.modules[module]).get(attribute) if module in sys.modules else None
        problem = f"the {kind} {name!r} is not installed; {remedy}"
    else:
        points = {point.value: point for point in entry_points(group=group, name=name)}
        if not points:
            raise unknown(kind, name, plugin_names(group))
        if len(points) > 1:
            raise InputError(f"more than one package provides the {kind} {name!r}: {', '.join(points)}; uninstall one")
        found = points.popitem()[1].load()
        problem = f"the entry point of {name!r} must be a subclass of architect_builder.{base.__name__}"
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(problem)
    return found
