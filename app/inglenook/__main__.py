"""Starts the window or a command, importing only the one that is needed."""

import os
import sys
from pathlib import Path

from inglenook.core.garbage import pause_collector


def main() -> int:
    pause_collector()
    from inglenook.cli.dispatch import names_a_command

    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # A Windows program without a console.
            setattr(sys, name, Path(os.devnull).open("r+", encoding="utf-8"))  # noqa: SIM115
    arguments = sys.argv[1:]
    if names_a_command(arguments):
        from inglenook.cli.main import run_command

        return run_command(arguments)

    from inglenook.core.files.folders import data_folder
    from inglenook.gui.app.launch_request import LaunchRequest

    request = LaunchRequest.from_arguments(arguments)
    if request.send(data_folder()):
        return 0

    from inglenook.gui.app.main import run_window

    return run_window(request)


if __name__ == "__main__":
    sys.exit(main())
