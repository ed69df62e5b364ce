"""On Windows the engine keeps its threads from one batch to the next."""

import psutil
import pytest

from tests.support.helpers import request
from tests.support.stepping import ARCHITECTURES, SHAPES, Stepper, assert_alike, logprobs
from tests.support.systems import on_windows

pytestmark = on_windows


@pytest.mark.parametrize("shape", SHAPES)
def test_lasting_threads_compute_what_one_does_also_when_their_number_changes(tmp_path, shape):
    path = ARCHITECTURES[shape](tmp_path / "m.gguf")
    asked = request("Some words " * 20, temperature=0, logprobs=3, max_tokens=12)
    alone, pooled = Stepper(path).ask(asked), Stepper(path, threads=2, prefill_threads=3)
    job = pooled.submit(asked)
    for share, tokens in ((1, 4), (0.01, 8), (1, 12)):
        pooled.engine.use_cores(share)
        pooled.run(lambda tokens=tokens: pooled.written(job) >= tokens or pooled.has_ended(job))
    pooled.run()
    assert len(logprobs(pooled.answer(job))) == len(logprobs(alone)) == 12
    assert_alike(pooled.answer(job), alone)

    threads = psutil.Process().num_threads()
    Stepper(path, threads=2, prefill_threads=3).ask(asked)
    assert psutil.Process().num_threads() <= threads
