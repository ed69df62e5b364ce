"""Short versions of `kills`, `full_disks`, `soak` and `fuzz`. None judges time or memory."""

import random
import subprocess
import sys
from contextlib import suppress
from functools import partial

import pytest

from inglenook.core.errors import UserError
from inglenook.server.errors import ApiError
from tests.faults import fuzz, kills, works
from tests.faults.soak import soak

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", kills.KINDS)
def test_a_kill_leaves_everything_whole(kind, tmp_path, hub, ticking_model, monkeypatch):
    work = kind(tmp_path, hub, ticking_model)
    monkeypatch.setenv("INGLENOOK_HOME", str(work.home))
    child_first = kind in (works.ChattingOnTheCommandLine, works.Converting, works.Indexing)
    kill = partial(kills.kill, share_of_children=child_first)
    longest_s = work.lasts_s or (0.2 if work.first_file or work.first_event else None)
    assert kills.at_random(kill, work, 1, seed=0, longest_s=longest_s).total() == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's mounts")
def test_a_disk_that_fills_leaves_everything_whole(tmp_path):
    mount = ["unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", tmp_path]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("may not mount a disk")
    kinds = ("WritingFiles", "SeeingPictures", "MigratingAttachments")
    command = [sys.executable, "-m", "tests.faults.full_disks", "--fills", "3", "--within", "0.05"]
    done = subprocess.run([*command, "--only", *kinds], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_turn_after_turn_holds_no_more(tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    # Without a formula, whose process a busy computer can make miss its deadline and start anew.
    first, second = soak(tmp_path, 12, 6, "**Tea** costs little.")
    assert second["widgets"] == first["widgets"]


@pytest.mark.parametrize("group", fuzz.GROUPS)
def test_each_parser_takes_or_refuses_changed_input(group, tmp_path, services):
    for name, attempt in group(tmp_path, services).items():
        for seed in range(100):
            with suppress(UserError, ApiError):
                attempt(random.Random(seed))
                if seed >= 3:
                    break
        else:
            pytest.fail(f"The good input of {name} is refused.")
