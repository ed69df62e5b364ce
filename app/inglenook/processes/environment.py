"""The user's own environment variables, for a program that we start on their behalf."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

# Read on import, since the window changes them as it starts.
_USERS_VARIABLES = {
    name: os.environ.get(name)
    for name in (
        "QT_IM_MODULE",
        "QT_IM_MODULES",
        "IBUS_USE_PORTAL",
        "QT_QPA_PLATFORMTHEME",
        "FREETYPE_PROPERTIES",
    )
}


@contextmanager
def users_environment() -> Iterator[None]:
    """Another program must not inherit what we have set for ourselves."""
    theirs = dict(_USERS_VARIABLES)
    if getattr(sys, "frozen", False):
        theirs["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH_ORIG")
        # Otherwise an Inglenook started from there would take itself for our child process.
        theirs |= {"QT_PLUGIN_PATH": None, "PYINSTALLER_RESET_ENVIRONMENT": "1"}
    ours = _set_variables(theirs)
    try:
        yield
    finally:
        _set_variables(ours)


def _set_variables(values: Mapping[str, str | None]) -> dict[str, str | None]:
    """Sets environment variables, and returns their previous values."""
    before = {name: os.environ.pop(name, None) for name in values}
    os.environ.update({name: value for name, value in values.items() if value is not None})
    return before
