"""The sources of tools that need no server."""

from collections.abc import Callable, Sequence
from pathlib import Path

from inglenook.tools.choices import WebChoices
from inglenook.tools.files.tool import files_source
from inglenook.tools.python.tool import python_source
from inglenook.tools.source import Source
from inglenook.tools.web.tool import web_source

# Each is made from what the user has granted.
BUILT_IN: dict[str, Callable[[Sequence[Path], WebChoices], Source]] = {
    "python": lambda _folders, _web: python_source(),
    "files": lambda folders, _web: files_source(folders),
    "web": lambda _folders, web: web_source(web),
}
