"""Fills the disk at seeded moments. The work must end whole, or say that the disk is full.

The disk is one in memory, which only this program and its children see.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.faults import kills, works

KINDS = (
    works.BusySlots,
    works.CallingTools,
    works.WritingFiles,
    works.SeeingPictures,
    works.Indexing,
    works.Migrating,
    works.MigratingAttachments,
)
_ROOMY_BYTES = 4 * 10**9  # It takes only what it holds.
_INSIDE = "INGLENOOK_TEST_OWN_MOUNTS"


def _resize(disk, size):
    """False if it holds more than that by now."""
    command = ["mount", "-o", f"remount,size={size}", disk]
    return subprocess.run(command, capture_output=True).returncode == 0


def fill(disk, work, delay_s, rng):
    def strike(_app):
        room = rng.choice((0, 0, 20_000, 300_000))  # With some, a write fails in its middle.
        for _ in range(1000):
            status = os.statvfs(disk)
            if _resize(disk, (status.f_blocks - status.f_bfree) * status.f_frsize + room):
                return "disk"
        raise AssertionError("The disk can't be made smaller.")

    run, known_losses = kills.interrupt(work, delay_s, strike), len(work.losses_s)
    assert _resize(disk, _ROOMY_BYTES)
    kills.check(work, run)
    if run.status or len(work.losses_s) > known_losses:
        assert run.status in (0, 1), run.stderr
        assert "is full" in run.stderr + str(run.events), run.stderr
        run.victim = "stopped, and said why"
    elif run.victim:
        run.victim = "went on"
    return run


def main():
    options = kills.read_options(__doc__, "--fills", 70, KINDS)
    if _INSIDE not in os.environ:
        os.execvpe("unshare", ["unshare", "-rm", *sys.orig_argv], os.environ | {_INSIDE: "1"})
    with tempfile.TemporaryDirectory() as disk:
        mount = ["mount", "-t", "tmpfs", "-o", f"size={_ROOMY_BYTES}", "tmpfs", disk]
        subprocess.run(mount, check=True)
        try:
            with kills.each_work(Path(disk), options) as each:
                for work, repeat in each:
                    print(f"{type(work).__name__}: {dict(repeat(partial(fill, disk)))}", flush=True)
        finally:
            subprocess.run(["umount", "--lazy", disk], check=True)


if __name__ == "__main__":
    main()
