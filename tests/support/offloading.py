"""Real workers on loopback, the portable engine, and a look inside a real load."""

import re
import runpy
import socket
import subprocess
import sys
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event as Cancel

import psutil

from inglenook.core.settings.table import resolve_model
from inglenook.engines.rpc.codes import keep_code
from inglenook.processes.child import drain, run_in_child
from tests.support.helpers import INGLENOOK, wait_until

_RECIPE = runpy.run_path(Path(__file__).parents[2] / "packaging" / "build_engine.py")
_BUILDS = _RECIPE["cache_folder"]()  # Before a test has moved the home folder.


def portable_environment():
    """Makes llama-cpp-python use the portable build's libraries. Builds them if need be."""
    wheel = _RECIPE["wheel"]("portable", cache=_BUILDS)
    if not (folder := wheel.parent / "unpacked").exists():
        with zipfile.ZipFile(wheel) as archive:
            inner = [name for name in archive.namelist() if name.startswith("llama_cpp/lib/")]
            archive.extractall(draft := wheel.parent / "draft", inner)
        draft.replace(folder)
    return {"LLAMA_CPP_LIB_PATH": str(folder / "llama_cpp" / "lib")}


class Worker:
    def __init__(self, process):
        self.process = process
        self.address = process.stdout.readline().split()[-1]
        self.code = process.stdout.readline().split()[-1]

    def pair(self):
        """For the data folder of the moment."""
        keep_code(self.address, self.code)

    def kill(self):
        family = [] if self.process.poll() is not None else [psutil.Process(self.process.pid)]
        for process in (family := family + [c for p in family for c in p.children()]):
            with suppress(psutil.NoSuchProcess):  # On Windows, children end with their parent.
                process.kill()
        self.process.wait()
        psutil.wait_procs(family, 0.5)


@contextmanager
def running_worker(*flags, paired=True, **options):
    command = [*INGLENOOK, "worker", "--port", "0", "--threads", "1", *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **options) as process:
        worker = Worker(process)
        try:
            if paired:
                worker.pair()
            yield worker
        finally:
            worker.kill()


@contextmanager
def bare_rpc_server(threads=1):
    """llama.cpp's own server, as a user may run it, with nothing before it. Yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as trial:
        end = trial.getsockname()
    address = f"{end[0]}:{end[1]}"
    script = "from inglenook.engines.llama.native import rpc\n"
    script += f"rpc.serve('{address}', ['CPU'], {threads})"

    def listens():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(end) == 0

    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(listens)
            yield address
        finally:
            process.kill()


def really_load(path, *, decode=True, **settings):
    """The plan, the buffers that llama.cpp then reports by device, its layers, and some logits."""
    job = run_in_child(_load, path, resolve_model(settings), decode, cancel=Cancel())
    return drain(job, lambda _event: None)


class Loaded:
    def __init__(self, plan, log, placed, logits, read_ahead_batch):
        self.plan, self.log, self.placed, self.logits = plan, log, placed, logits
        self.read_ahead_batch = read_ahead_batch

    def buffers(self, pattern, kind=r"\w+"):
        found = re.findall(rf": +(\S+) +{kind} buffer size = +([\d.]+) MiB", "\n".join(self.log))
        return sum(float(size) * 2**20 for name, size in found if re.search(pattern, name))


def _load(job, path, settings, decode):
    import llama_cpp
    import numpy as np

    from inglenook.engines.llama.kv.cache import lone_sequence
    from inglenook.engines.llama.load.estimating import Estimator
    from inglenook.engines.llama.load.model import Model
    from inglenook.engines.llama.native.context import Context
    from inglenook.engines.llama.native.log import listening

    plan, log = Estimator(path, settings, None).plan(0), []
    with listening(log.append):
        model = Model(path, settings, plan, job.report)
        context = Context(model, plan.context, settings, plan.slots)
    if not decode:
        return Loaded(plan, log, model.placed, None, context.repeatable_batch)
    sequence = lone_sequence(context)
    for tokens in (range(40, 60), [61]):
        sequence.append(list(tokens))
    size = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model.handle))
    logits = np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(context.handle, -1), (size,))
    return Loaded(plan, log, model.placed, logits.copy(), context.repeatable_batch)
