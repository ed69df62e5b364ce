"""Short versions of `kills` and `soak`. Only the long ones judge seconds and megabytes."""

import pytest

from tests.faults import kills
from tests.faults.soak import soak

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", kills.KINDS)
def test_a_kill_leaves_everything_whole(kind, tmp_path, hub, ticking_model, monkeypatch):
    work = kind(tmp_path, hub, ticking_model)
    monkeypatch.setenv("INGLENOOK_HOME", str(work.home))
    child_first = kind in (kills.ChattingOnTheCommandLine, kills.Converting)
    assert kills.kill_at_random(work, 1, seed=0, share_of_children=child_first)


def test_turn_after_turn_holds_no_more(tmp_path):
    first, second = soak(tmp_path, 100)
    assert second["window"]["widgets"] == first["window"]["widgets"]
    for side in ("window", "engine"):
        for kind in ("threads", "files"):
            assert second[side][kind] <= first[side][kind]
