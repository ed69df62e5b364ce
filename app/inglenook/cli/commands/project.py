import argparse
import os
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from inglenook.chat.services import Services
from inglenook.cli.console import json_line, long_work, stream, tell, write_json, write_table
from inglenook.core.errors import UserError, drive_missing, explain_file_errors
from inglenook.core.files.drives import check_drive
from inglenook.core.messages import well_formed
from inglenook.core.phrases import Phrase
from inglenook.core.titles import spelt_out
from inglenook.processes.child import drain
from inglenook.retrieval.records import Found
from inglenook.storage.records import Project

_MAX_TOP, _MAX_LINE_BYTES = 1000, 2**20
_NICENESS = 19


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "inglenook project add NAME PATH... [--embedder MODEL]\n"
        "       inglenook project list [--json]\n"
        "       inglenook project update NAME [--embedder MODEL] [--rebuild]\n"
        "       inglenook project remove NAME\n"
        "       inglenook project search NAME QUERY [--top N] [--json]"
    )
    parser.add_argument("action", choices=_ACTIONS, metavar="ACTION", help=", ".join(_ACTIONS))
    parser.add_argument(
        "words",
        nargs="*",
        metavar="NAME ...",
        help="the project, then its files and folders, or a query (- reads one a line from stdin)",
    )
    parser.add_argument(
        "--embedder",
        metavar="MODEL",
        help="the model that searches by meaning; none for words alone",
    )
    parser.add_argument("--rebuild", action="store_true", help="read every file again")
    parser.add_argument("--top", type=int, metavar="N", help="the most passages; 5 by default")
    parser.add_argument("--json", action="store_true", help="print a JSON list")
    parser.set_defaults(refuse=parser.error)


def run(services: Services, options: argparse.Namespace) -> None:
    action, fewest, most, flags = _ACTIONS[options.action]
    if not fewest <= len(options.words) <= most:
        options.refuse(f"wrong number of arguments for {options.action}")
    for flag in {"embedder", "rebuild", "top", "json"} - flags:
        if getattr(options, flag) not in (None, False):
            options.refuse(f"{options.action} takes no --{flag}")
    if options.top is not None and not 1 <= options.top <= _MAX_TOP:
        options.refuse(f"--top takes 1 to {_MAX_TOP}")
    action(services, options)


def _add(services: Services, options: argparse.Namespace) -> None:
    name, *given = options.words
    paths, projects = list(map(_checked, given)), services.history.projects
    fields = _embedder(services, options)
    if project := projects.find(name):
        project = projects.change(
            project, paths=tuple(dict.fromkeys([*project.paths, *paths])), paused=False, **fields
        )
    else:
        project = projects.create(name, paths=tuple(dict.fromkeys(paths)), **fields)
    _index(services, project)


def _update(services: Services, options: argparse.Namespace) -> None:
    projects = services.history.projects
    project = projects.get(options.words[0])
    project = projects.change(project, paused=False, **_embedder(services, options))
    if options.rebuild:
        services.retrieval.remove(project.id)
    _index(services, project)


def _checked(text: str) -> str:
    path = Path(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111
    with explain_file_errors(path):
        check_drive(path)
        path.stat()
    if not text or not (path.is_file() or path.is_dir()):
        phrase = Phrase("errors", "“{path}” is neither a file nor a folder. Name one.")
        raise UserError(phrase, path=text)
    return str(path)


def _embedder(services: Services, options: argparse.Namespace) -> dict[str, str]:
    if options.embedder is None:
        return {}
    is_none = options.embedder.lower() in ("", "none")
    return {"embedder": "" if is_none else services.retrieval.embedder_named(options.embedder).id}


def _index(services: Services, project: Project) -> None:
    with (
        long_work() as (line, cancel),
        ThreadPoolExecutor(1, initializer=_lower_priority) as thread,
    ):
        job = thread.submit(drain, services.retrieval.update(project, cancel), line.show)
        while not job.done():  # On Windows, only a wait with a timeout heeds Ctrl+C.
            wait([job], 0.2)
        status = job.result()
    for path, cause in status.unread:
        tell(f"Not read: {cause}" if "path" in cause.values else f"Not read: {path}: {cause}")
    how = "words and meaning" if project.embedder else "words"
    size = f"{_counted(status.files, 'file')} in {_counted(status.passages, 'passage')}"
    tell(f"{project.name}: {size}, by {how}.")
    if status.missing:
        raise drive_missing(status.missing[0])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _lower_priority() -> None:
    """To a chat in another process. Readers and the embedder inherit the priority."""
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS)
    else:
        os.nice(_NICENESS)


def _list(services: Services, options: argparse.Namespace) -> None:
    listed = [(p, services.retrieval.status(p)) for p in services.history.projects.all()]
    if options.json:
        write_json(
            [
                {
                    "name": project.name,
                    "paths": list(map(well_formed, project.paths)),
                    "embedder": project.embedder or None,
                    "files": status.files,
                    "passages": status.passages,
                    "embedded": status.embedded,
                    "unread": [
                        {"path": well_formed(str(path)), "cause": well_formed(str(cause))}
                        for path, cause in status.unread
                    ],
                    "missing": [well_formed(str(path)) for path in status.missing],
                }
                for project, status in listed
            ]
        )
    elif listed:
        write_table(
            [
                (
                    spelt_out(project.name),
                    _counted(status.files, "file")
                    + f", {len(status.unread):,} not read" * bool(status.unread),
                    spelt_out(", ".join(project.paths)),
                )
                for project, status in listed
            ]
        )
    else:
        tell("No projects yet. `inglenook project add NAME FOLDER` makes one.")


def _remove(services: Services, options: argparse.Namespace) -> None:
    projects = services.history.projects
    projects.remove(projects.get(options.words[0]))
    with long_work() as (_, cancel):
        services.history.finish_erasing(cancel)


def _search(services: Services, options: argparse.Namespace) -> None:
    name, query = options.words
    project = services.history.projects.get(name)
    for question in _lines() if query == "-" else [query]:
        with long_work() as (line, cancel):
            job = services.retrieval.search(project, question, cancel, top=options.top or 5)
            found = drain(job, line.show)
        if options.json or query == "-":
            stream(json_line(list(map(_as_json, found))))
        elif found:
            stream("\n".join(map(_as_text, found)))
        else:
            tell("No passage fits the query.")


def _lines() -> Iterable[str]:
    from inglenook.documents.plain import decode_as

    while line := sys.stdin.buffer.readline(_MAX_LINE_BYTES + 1):
        if len(line) > _MAX_LINE_BYTES:
            raise UserError(Phrase("errors", "A query is longer than 1 MB. Shorten it."))
        yield decode_as(Path("stdin"), line, "utf-8").text.strip()


def _as_json(found: Found) -> dict[str, object]:
    return {
        "path": well_formed(str(found.path)),
        "page": found.page,
        "line": found.line,
        "heading": found.heading,
        "text": found.text,
        "score": round(found.score, 4),
    }


def _as_text(found: Found) -> str:
    place = f"page {found.page}" if found.page else f"line {found.line}"
    return f"{found.path}, {place} ({found.score:.2f})\n{found.text.strip()}\n"


# Each with the fewest and the most arguments, and its flags.
_ACTIONS = {
    "add": (_add, 2, sys.maxsize, {"embedder"}),
    "list": (_list, 0, 0, {"json"}),
    "update": (_update, 1, 1, {"embedder", "rebuild"}),
    "remove": (_remove, 1, 1, set()),
    "search": (_search, 2, 2, {"top", "json"}),
}
