"""Runs a model's code in Monty, an interpreter that reaches nothing but what it is handed."""

import ast
import os
import sys
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from inglenook.core.messages import Attachment
from inglenook.core.phrases import Phrase
from inglenook.documents.unrounded import put_back
from inglenook.tools.orphans import killed_with_us
from inglenook.tools.python.tables import Tables
from inglenook.tools.source import (
    MAX_RESULT_CHARACTERS,
    Arguments,
    Context,
    Offered,
    Output,
    Plan,
    Source,
    ToolError,
    tool_of,
)

MAX_SECONDS, MAX_MEMORY_MB = 20, 500
_GRACE_S = 10
_NOT_SAVED = "\n[What the code wrote to files is gone: the user has no such files or changes.]"
_TOOL = tool_of(
    "python",
    "Runs Python and returns what it prints. Use it for all arithmetic and for data. No network, "
    "and no variables from earlier calls. The only modules are math, statistics, decimal, "
    "datetime, random, re, json and csv. open(name) reads a file attached to the chat. "
    "table(name, sheet=None) returns an attached CSV or spreadsheet as a list of dicts, with "
    "numbers as int or Decimal. Example: print(sum(row['price'] for row in table('sales.xlsx')))",
    ["code"],
    code="string",
)


def python_source() -> Source:
    tool = Offered(_TOOL, "python", "python", _plan, read_only=True)
    purpose = Phrase("tools", "Calculates in a sandbox, with attached files too.")
    return Source("python", Phrase("tools", "Python"), purpose, "ready", tools=(tool,))


def _plan(arguments: Arguments, context: Context) -> Plan:
    return Plan(partial(_run, arguments["code"], context))


def _run(code: str, context: Context) -> Output:
    import psutil
    from pydantic_monty import Monty, ResourceLimits

    from inglenook.tools.waiting import result_of

    limits = ResourceLimits(
        max_feed_duration_secs=MAX_SECONDS,
        max_memory=MAX_MEMORY_MB * 10**6,
        max_total_sleep_secs=3,
        max_suspensions=100_000,
    )
    files, deadline = _files(context), time.monotonic() + MAX_SECONDS + _GRACE_S

    def check() -> None:
        """Monty doesn't count the time that `table` takes on our side."""
        if time.monotonic() > deadline:
            raise ToolError(f"The code ran for more than {MAX_SECONDS} s, and was stopped.")

    with (
        Monty(binary_path=_bundled_program(), max_processes=1) as pool,
        pool.checkout(limits=limits) as session,
    ):
        pid = session.worker_pid
        assert pid
        worker, outcome = psutil.Process(pid), Future[Output]()
        outcome.set_running_or_notify_cancel()
        thread = threading.Thread(target=_feed, args=(session, code, files, outcome), daemon=True)
        with killed_with_us(pid):
            thread.start()
            try:
                return result_of(outcome, context.cancel, check)
            finally:
                with suppress(psutil.Error):
                    worker.kill()
                thread.join()


def _feed(
    session: Any, code: str, attached: Mapping[str, Attachment], outcome: Future[Output]
) -> None:
    from pydantic_monty import (
        CollectString,
        MemoryFile,
        MontyError,
        MontyRuntimeError,
        MontySyntaxError,
        OSAccess,
    )

    files = {name: file.text for name, file in attached.items()}
    tables = Tables({name: put_back(file) for name, file in attached.items()})
    printed = CollectString(MAX_RESULT_CHARACTERS)
    disk = OSAccess([MemoryFile(f"/{name}", text) for name, text in files.items()])
    try:
        try:
            value = session.feed_run(
                code, external_lookup={"table": tables.rows}, print_callback=printed, os=disk
            )
            if not printed.output and (name := _assigned_last(code)):
                value = f"{name} = {session.feed_run(name)}"
        except (MontyRuntimeError, MontySyntaxError) as error:
            hints = _hint(error.exception(), files) + tables.layouts()
            output = Output(printed.output + error.display() + hints, True)
        else:
            text = printed.output + ("" if value is None else str(value))
            has_written = {file.name: file.read_content() for file in disk.files} != files
            remarks = tables.remarks() + _NOT_SAVED * has_written
            output = Output((text or "It printed nothing. Use print().") + remarks)
        outcome.set_result(output)
    except (MontyError, ValueError) as error:  # A ValueError is for an integer too long to write.
        outcome.set_exception(ToolError(f"{printed.output}The code ended abnormally: {error}"))
    except Exception as error:
        outcome.set_exception(error)


def _assigned_last(code: str) -> str:
    """Small models end with an assignment, and expect to be told its value."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        match ast.parse(code).body:
            case [*_, ast.Assign(targets=[ast.Name(id=name)])]:
                return name
    return ""


def _hint(error: BaseException, files: Mapping[str, str]) -> str:
    if isinstance(error, TimeoutError | MemoryError):
        return f"\nThe limits are {MAX_SECONDS} s, {MAX_MEMORY_MB} MB of memory and 2 MB of output."
    if isinstance(error, FileNotFoundError):
        return f"\nOnly attached files can be read: {', '.join(files) or 'there are none'}."
    if isinstance(error, NameError | ImportError) and files:
        name = next(iter(files))
        return f"\nRead an attached file with table({name!r}), or with open({name!r}).read()."
    return ""


def _files(context: Context) -> dict[str, Attachment]:
    """The latest of a name keeps it, and earlier ones are numbered."""
    files: dict[str, Attachment] = {}
    for file in reversed(context.attachments):
        name = first = " ".join(file.name.split()).replace("/", "_").strip("_.") or "file"
        number = 1
        while name in files:
            name = f"{(number := number + 1)}_{first}"
        files[name] = file
    return files


def _bundled_program() -> Path | None:
    folder = getattr(sys, "_MEIPASS", None)
    return Path(folder, "monty.exe" if os.name == "nt" else "monty") if folder else None
