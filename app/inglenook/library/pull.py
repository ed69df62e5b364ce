"""Gets a model from the hub into the library."""

from collections.abc import Generator
from pathlib import Path
from threading import Event as Cancel

from inglenook.core.events import Event, Progress
from inglenook.core.phrases import Phrase
from inglenook.engines.child import Job, run_in_child
from inglenook.library.gguf_header import is_whole
from inglenook.library.installed import Library, LocalModel
from inglenook.library.references import Reference


def pull(
    library: Library, reference: Reference, cancel: Cancel
) -> Generator[Event, None, LocalModel]:
    """Uses no network if the model is here already.

    The work runs in a child process, so cancelling is instant even on a stalled connection.
    """
    for model in library.models():
        if model.satisfies(reference) and is_whole(model.path):
            return model
    yield Progress(Phrase("progress", "Looking up {repo}").fill(repo=reference.repo))
    path = yield from run_in_child(_install, reference, library.folder, cancel=cancel)
    return library.find(str(path))


def _install(job: Job, reference: Reference, folder: Path) -> Path:
    from inglenook.library.installation import install

    return install(reference, folder, job.report)
