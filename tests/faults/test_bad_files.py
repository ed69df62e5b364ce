"""Each is refused for its own cause, in bounded memory."""

import subprocess
import sys

import pytest

from tests.support import bad_files
from tests.support.helpers import PATIENCE_S, inglenook
from tests.support.systems import sets_limits


@pytest.mark.slow
def test_on_the_command_line(tmp_path, hello_model):
    for arguments, given, cause in bad_files.commands(tmp_path, hello_model):
        done = inglenook(*arguments, stdin=given, status=1, **bad_files.CAPPED)
        assert cause in done.stderr


@pytest.mark.slow
def test_in_the_window():
    assert bad_files.refuse_all_in_the_window() < PATIENCE_S


@pytest.mark.slow
@sets_limits
def test_the_limits_of_documents_and_imports():
    """Tools and servers have deadlines too, which a busy computer could reach first."""
    command = [sys.executable, "-m", "tests.faults.limits", "--only", "attachments", "imports"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
