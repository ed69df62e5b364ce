"""Gets a model from the hub into the library."""

from collections.abc import Generator, Sequence
from pathlib import Path
from threading import Event as Cancel

from inglenook.core.errors import HubUnreachableError, TokenNeededError
from inglenook.core.events import Event, Notice, Progress
from inglenook.core.phrases import Phrase
from inglenook.engines.files.detection import is_whole
from inglenook.library.hub.references import Reference
from inglenook.library.installed import Library
from inglenook.library.local_model import LocalModel
from inglenook.library.vision_models import may_lack_its_projector
from inglenook.processes.calls import Call
from inglenook.processes.child import run_in_child

_WITHOUT_PROJECTOR = Phrase(
    "notices",
    "The model is here, but has no projector for pictures, and none was fetched. {problem}",
)


def pull(
    library: Library,
    reference: Reference,
    cancel: Cancel,
    *,
    mirror: bool = False,
    needs_projector: bool = False,
) -> Generator[Event, None, LocalModel]:
    """Uses no network if the model is all here, and no download if another app has it.

    Without `needs_projector`, a model that lacks only that will do while the hub is unreachable.
    The work runs in a child process, so cancelling is instant even on a stalled connection.
    """
    models = [
        model for model in library.everything(patience_s=0) if model.available and not model.server
    ]
    here = next((m for m in models if m.satisfies(reference) and is_whole(m.path)), None)
    if here and not may_lack_its_projector(here):
        return here
    yield Progress(Phrase("progress", "Looking up {repo}").fill(repo=reference.repo))
    try:
        path, projector = yield from run_in_child(
            _install, reference, mirror, library.folder, models, here, cancel=cancel
        )
    except (HubUnreachableError, TokenNeededError) as error:
        if not here or needs_projector:
            raise
        yield Notice(_WITHOUT_PROJECTOR.fill(problem=error.phrase))
        return here
    return library.given_projector(library.find(str(path)), projector)


def _install(
    call: Call,
    reference: Reference,
    mirror: bool,
    folder: Path,
    at_hand: Sequence[LocalModel],
    here: LocalModel | None,
) -> tuple[Path, Path | None]:
    from wakepy import keep

    from inglenook.library.download.installation import Installation
    from inglenook.library.hub.client import Hub

    installation = Installation(Hub(mirror=mirror), reference, folder, call.report)
    with keep.running(on_fail="pass"):  # In the child, so that a kill lets the computer sleep too.
        model, projector = installation.complete(here) if here else installation.run(at_hand)
    return model, projector
