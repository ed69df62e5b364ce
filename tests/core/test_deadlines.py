import time
from contextlib import suppress

import pytest

from inglenook.core.deadlines import within


def spin():
    until = time.monotonic() + 60
    while time.monotonic() < until:
        pass


def test_work_that_ends_in_time_gives_its_result():
    assert within(60, lambda: "tea") == "tea"


# The interruption may land in a callback of the garbage collector's.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_work_is_stopped_even_if_the_first_interruption_is_lost():
    def work():
        with suppress(BaseException):
            spin()
        spin()

    with pytest.raises(TimeoutError):
        within(0.05, work)
