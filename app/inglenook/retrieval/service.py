"""Updates and searches the projects' indexes, for any number of threads and processes."""

import sqlite3
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event as Cancel
from threading import Timer

from inglenook.core.errors import (
    CancelledError,
    LockedError,
    UserError,
    check_cancel,
    disk_full,
    explain_file_errors,
)
from inglenook.core.events import Event, Progress
from inglenook.core.files.atomic import with_retries
from inglenook.core.files.folders import index_folder
from inglenook.core.files.locks import Lock
from inglenook.core.files.private import make_private_file, make_private_folder
from inglenook.core.jobs import LinkedCancel, Priority
from inglenook.core.phrases import Phrase
from inglenook.core.settings.table import resolve_model
from inglenook.documents.reader_pool import DocumentReaders
from inglenook.engines.model_spec import ModelSpec
from inglenook.library.catalog import embedder_entry
from inglenook.library.installed import Library
from inglenook.library.local_model import LocalModel
from inglenook.retrieval import vectors
from inglenook.retrieval.embedder import Embedder
from inglenook.retrieval.index import Index
from inglenook.retrieval.indexing import Indexer
from inglenook.retrieval.records import Found, Status
from inglenook.retrieval.scanning import missing
from inglenook.retrieval.searching import Searcher
from inglenook.runtime.scheduler import Scheduler
from inglenook.storage.projects import Projects
from inglenook.storage.records import Project

_POLL_S, _CATCH_UP_S = 0.1, 5
# Up to here, looking for changed files before every answer takes no time to speak of.
_FEW_FILES = 1000
_NO_EMBEDDER = Phrase(
    "errors", "{name} is not an embedding model. Choose one, such as {suggested}."
)
_DAMAGED = Phrase(
    "errors",
    "The project's index was damaged, or made by another version, and has been cleared. Update "
    "the project to build it again.",
)


class _ClearedError(UserError):
    """The index couldn't be used, and has been deleted."""


class Retrieval:
    def __init__(
        self, projects: Projects, library: Library, scheduler: Scheduler, readers: DocumentReaders
    ) -> None:
        self._projects, self._library = projects, library
        self._scheduler, self._readers = scheduler, readers
        self._searcher = Searcher()
        self._models: dict[str, LocalModel] = {}

    def embedders(self) -> list[LocalModel]:
        """The installed ones, with the catalog's first."""
        models = self._library.everything(patience_s=0)
        usable = [model for model in models if model.facts.embeds and model.available]
        return sorted(usable, key=lambda model: not embedder_entry().is_installed_as(model))

    def embedder_named(self, name: str) -> LocalModel:
        """Remembered, since finding a model by its id walks every folder of models."""
        if not (model := self._models.get(name)) or not model.path.exists():
            model = self._library.find(name)
        if not model.facts.embeds:
            raise UserError(_NO_EMBEDDER, name=name, suggested=embedder_entry().id)
        self._models[name] = model
        return model

    def any_embedder(self, cancel: Cancel) -> Embedder | None:
        """For attachments, which have no project to choose one."""
        models = self.embedders()
        return self._embedder(models[0].id, cancel, Priority.USER) if models else None

    def update(self, project: Project, cancel: Cancel) -> Generator[Event, None, Status]:
        yield from self.read_files(project, cancel)
        return (yield from self.fill_vectors(project, cancel))

    def read_files(self, project: Project, cancel: Cancel) -> Generator[Event, None, Status]:
        indexer = Indexer(self._readers, self._scheduler.user_is_waiting, cancel)
        with (yield from _taken(self._lock(project, "files"), cancel)):
            for is_last_try in (False, True):
                try:
                    with _opened(project.id, create=True) as index:
                        yield from self._while_kept(project, indexer.update(index, _roots(project)))
                    break
                except _ClearedError:
                    if is_last_try:
                        raise
        return self.status(project)

    def catch_up(self, project: Project, cancel: Cancel) -> Generator[Event, None, bool]:
        """Before an answer, which must not wait for indexing. False if files are left to read."""
        if self.status(project).files >= _FEW_FILES:
            with suppress(LockedError), self._lock(project, "files").held(_POLL_S):
                return True
            return False
        (timer := Timer(_CATCH_UP_S, (overdue := Cancel()).set)).start()
        try:
            yield from self.read_files(project, LinkedCancel(cancel, overdue))
        except CancelledError:
            if cancel.is_set() or not overdue.is_set():
                raise
            return False
        finally:
            timer.cancel()
        return True

    def fill_vectors(self, project: Project, cancel: Cancel) -> Generator[Event, None, Status]:
        held = yield from _taken(self._lock(project, "vectors"), cancel)
        with held, _opened(project.id) as index:
            if project.embedder:
                embedder = self._embedder(project.embedder, cancel, Priority.BACKGROUND)
                yield from self._while_kept(project, embedder.fill(index))
            elif vectors.space_of(index.db):
                with index.transaction(write=True):
                    vectors.start_over(index.db, None)
        return self.status(project)

    def search(
        self,
        project: Project,
        question: str,
        cancel: Cancel,
        *,
        earlier: Sequence[str] = (),
        top: int = 5,
    ) -> Generator[Event, None, list[Found]]:
        """The best first; none if nothing fits. `earlier` has the chat's texts, oldest first."""
        embedder = partial(self._embedder, project.embedder, cancel, Priority.USER)
        with _opened(project.id) as index:
            best = yield from self._searcher.search(
                index, embedder if project.embedder else None, question, earlier, top
            )
        return list(best.values())

    def whole(self, project: Project, most_bytes: int) -> list[Found] | None:
        """Every passage, in a stable order, unless there is more text than that."""
        with _opened(project.id) as index, index.transaction():
            return index.whole() if index.status().text_bytes <= most_bytes else None

    def status(self, project: Project) -> Status:
        with suppress(_ClearedError), _opened(project.id) as index:
            return replace(index.status(), missing=missing(_roots(project), index))
        return Status()

    def remove(self, project_id: str) -> None:
        """Deletes the index, which the next update builds again."""
        _delete(project_id)

    def _embedder(self, name: str, cancel: Cancel, priority: Priority) -> Embedder:
        model = self.embedder_named(name)
        settings = resolve_model(self._library.load_settings(model))
        return Embedder(
            self._scheduler, ModelSpec(model.path, settings, "embedder"), cancel, priority
        )

    def _lock(self, project: Project, work: str) -> Lock:
        self._check_kept(project)
        with explain_file_errors(folder := index_folder(project.id)):
            make_private_folder(folder)
        return Lock(folder / f"{work}.lock", folder)

    def _while_kept(self, project: Project, work: Generator[Event, None, None]) -> Iterator[Event]:
        with closing(work):
            for event in work:
                self._check_kept(project)
                yield event

    def _check_kept(self, project: Project) -> None:
        """Another process may have removed it."""
        if not self._projects.with_id(project.id):
            raise CancelledError


def _taken(lock: Lock, cancel: Cancel) -> Generator[Event, None, ExitStack]:
    while True:
        check_cancel(cancel)
        with suppress(LockedError):
            (held := ExitStack()).enter_context(lock.held(_POLL_S))
            return held
        yield Progress(Phrase("progress", "Waiting for another update of this project"))


def _roots(project: Project) -> list[Path]:
    return list(map(Path, project.paths))


def _file(project_id: str) -> Path:
    return index_folder(project_id) / "index.sqlite"


def _delete(project_id: str) -> None:
    with explain_file_errors(path := _file(project_id)):
        for ending in ("-wal", "-shm", ""):
            with_retries(Path(f"{path}{ending}").unlink, True)


@contextmanager
def _opened(project_id: str, *, create: bool = False) -> Iterator[Index]:
    """An index that hasn't been made yet reads as an empty one."""
    with explain_file_errors(path := _file(project_id)):
        if create:
            make_private_file(path)
        exists = path.exists()
    try:
        with closing(Index(path if exists else None, create=create)) as index:
            yield index
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
            raise disk_full(path) from error
        phrase = Phrase("errors", "Can't use {path}: {reason}. Check the path and its permissions.")
        raise UserError(phrase, path=path, reason=str(error)) from error
    except sqlite3.DatabaseError as error:
        _delete(project_id)
        raise _ClearedError(_DAMAGED) from error
