import argparse
import io
import sys
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event as Cancel

from inglenook.chat import turns
from inglenook.chat.completion import MAX_ANSWERS, Completion
from inglenook.chat.past import worth_sending
from inglenook.chat.pipeline import answer_turn
from inglenook.chat.projects.grounding import Grounding
from inglenook.chat.services import Services
from inglenook.cli.answers import Printer
from inglenook.cli.console import StatusLine, long_work, tell, write_json
from inglenook.cli.project_flags import project_for
from inglenook.cli.setting_flags import add_setting_flags, supported_settings
from inglenook.cli.tool_flags import add_tool_flags, tool_use
from inglenook.core.errors import CancelledError, UserError
from inglenook.core.events import Finish
from inglenook.core.jobs import Envelope, new_job_id
from inglenook.core.messages import (
    MAX_LOGPROBS,
    MAX_MESSAGE_CHARACTERS,
    Attachment,
    File,
    Image,
    Message,
    Request,
    check_question,
    well_formed,
)
from inglenook.core.phrases import Phrase
from inglenook.core.settings.constraints import STRUCTURES
from inglenook.core.settings.kinds import Values
from inglenook.core.settings.resolved import ChatSettings
from inglenook.core.settings.table import CHAT_SETTINGS, SETTINGS
from inglenook.documents.plain import READ_AS
from inglenook.documents.scans import without_scans
from inglenook.documents.streams import STANDARD_INPUT
from inglenook.engines.capabilities import check_supported
from inglenook.library.local_model import LocalModel
from inglenook.processes.child import drain
from inglenook.storage.records import StoredMessage


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a path, an id from `models`, or http://HOST/v1#NAME"
    )
    parser.add_argument("prompt", nargs="?", metavar="PROMPT", help="read from stdin if left out")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--chat", metavar="new|ID", help="save the turn in a chat, or continue one")
    kind.add_argument("--raw", action="store_true", help="continue the text, with no template")
    parser.add_argument("--json", action="store_true", help="print one event a line")
    parser.add_argument(
        "--show-prompt", action="store_true", help="print what the model would be given, and stop"
    )
    parser.add_argument(
        "--retry-gpu", action="store_true", help="forget that more GPU layers once failed"
    )
    parser.add_argument(
        "--logprobs",
        type=int,
        choices=range(MAX_LOGPROBS + 1),
        metavar="N",
        help="with --json: each token's log-probability, and the N likeliest in its place",
    )
    parser.add_argument("--begin", default="", metavar="TEXT", help="the answer goes on from this")
    parser.add_argument(
        "--answers",
        type=int,
        choices=range(1, MAX_ANSWERS + 1),
        default=1,
        metavar="N",
        help="write N at once",
    )
    parser.add_argument(
        "--attach",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="a document, a picture, a folder, or - for standard input; may be repeated",
    )
    parser.add_argument(
        "--encoding",
        default="",
        metavar="NAME",
        help="of attached text that isn't UTF-8 and declares none; guessed if left out",
    )
    parser.add_argument(
        "--long",
        choices=("parts", "passages"),
        help="apply PROMPT to the attachments part by part, or answer it from their best passages",
    )
    parser.add_argument(
        "--resume", action="store_true", help="go on with the last answer of --chat ID"
    )
    add_tool_flags(parser)
    parser.add_argument("--project", metavar="NAME", help="answer from a project's files")
    parser.add_argument(
        "--exact-quotes",
        action=argparse.BooleanOptionalAction,
        help="in a project: quotations can hold only text from its passages",
    )
    add_setting_flags(parser, SETTINGS)


def run(services: Services, options: argparse.Namespace) -> None:
    model = services.library.find(options.model)
    flags = supported_settings(options, model.engine)
    _check(options, model, flags)
    if options.retry_gpu:
        services.scheduler.gpu_limits.forget(model.path)
    text = "" if options.resume else _question_text(options)
    options.tool_use = tool_use(services, options)
    with long_work() as (status, cancel):
        options.project = project_for(services, options, status, cancel)
        files = _attached(services, model, options, flags, status, cancel) if options.attach else []
        question = turns.unsaved_question(text, files, options.long or "")
        if options.show_prompt:
            completion = _completion(services, model, question, options, flags)
            request = drain(completion.request(cancel), status.show)
            if options.tool_use:
                from inglenook.chat.agent import prepared

                tools = drain(prepared(services, options.tool_use.names, cancel), status.show)
                request = replace(request, tools=(*(each.tool for each in tools), *request.tools))
            prompt = drain(services.scheduler.prompt(completion.spec, request, cancel), status.show)
            status.clear()
            write_json({"text": prompt.text, "tokens": prompt.tokens})
            return
        chat_id, settings, events = _start(services, model, question, options, flags, cancel)
        printer = Printer(
            status,
            as_json=options.json,
            logprobs=options.logprobs,
            chat_id=chat_id,
            new_chat=options.chat == "new",
            several=options.answers > 1,
        )
        drain(events, printer.show)
        printer.end()
    for finish in printer.finishes:
        if finish.error or finish.reason == "cancelled":
            raise finish.error or CancelledError
    if not options.json:  # JSON output reports the finish reason itself.
        _check_whole(printer.finishes, model, settings, in_parts=printer.in_parts)


def _attached(
    services: Services,
    model: LocalModel,
    options: argparse.Namespace,
    flags: Values,
    status: StatusLine,
    cancel: Cancel,
) -> list[File]:
    from inglenook.chat.attachments.attaching import attach

    files: list[File] = []
    with closing(services.documents) as readers:  # The model may need their memory.
        for path in options.attach:
            attached = attach(readers, path, options.encoding, status.show, cancel)
            files += attached.files
            status.clear()
            for line in attached.listing:
                tell(str(line))
    for file in files:
        if isinstance(file, Attachment) and file.encoding and not options.encoding:
            told = READ_AS.fill(name=file.name, encoding=file.encoding)
            tell(f"{told} If that is wrong, add --encoding NAME.")
    spec = services.spec_for(model, flags)
    if any(isinstance(file, Image) for file in files) and not spec.sees:
        if unseen := [part.name for part in without_scans(files) if isinstance(part, Image)]:
            tell(f"These are pictures: {'; '.join(unseen)}")
            raise services.blind_error(spec)
        tell(str(services.blind_error(spec)))  # The scans are named among the answer's notes.
    is_saved = options.chat and not options.show_prompt
    return services.history.blobs.take(files) if is_saved else files


def _check_whole(
    finishes: list[Finish], model: LocalModel, settings: ChatSettings, *, in_parts: bool
) -> None:
    """Plain text can't show a cut, so a cut is an error unless the user set the limit."""
    if not (cut := [finish for finish in finishes if finish.reason == "length"]):
        return
    if in_parts:
        raise UserError(
            Phrase(
                "errors",
                "The answers to some parts were cut off. Run it again with a larger --max-tokens "
                "or --context, or with another model.",
            )
        )
    # A server that reports no usage may have sent any number of tokens in a piece.
    counts = [f.usage.output_tokens for f in cut if f.usage.prompt_tokens or not model.server]
    is_unasked = not (limit := settings["max_tokens"]) or any(count < limit for count in counts)
    if is_unasked and model.server:
        raise UserError(
            Phrase(
                "errors",
                "The answer was cut off at a limit of the server's. Set another --max-tokens, or "
                "shorten the prompt.",
            )
        )
    if is_unasked:
        raise UserError(
            Phrase(
                "errors",
                "The answer was cut off because the context is full. Raise --context, or set "
                "--max-tokens to take only its start.",
            )
        )
    if any(settings[key] for key in STRUCTURES):
        raise UserError(
            Phrase(
                "errors",
                "The answer was cut off before it had the form that was asked for. Raise "
                "--max-tokens.",
            )
        )
    tell("The answer was cut off at --max-tokens.")


def _check(options: argparse.Namespace, model: LocalModel, flags: Values) -> None:
    asked = {"raw": options.raw, "show_prompt": options.show_prompt, "long": options.long}
    asked |= {"logprobs": options.logprobs is not None, "continue": options.begin or options.resume}
    asked["exact_quotes"] = options.exact_quotes
    check_supported(model.engine, filter(asked.get, asked), as_flags=True)
    if options.chat == "":
        raise UserError(Phrase("errors", "--chat is empty. Give it `new` or a chat's id."))
    if options.raw and flags.get("system"):
        raise UserError(Phrase("errors", "--raw has no place for --system. Put it in the text."))
    adds = (
        options.prompt
        or options.attach
        or options.begin
        or options.answers > 1
        or options.show_prompt
    )
    faults = {
        "Standard input can be read once. Give PROMPT as an argument, and --attach - once.": (
            sum(path in STANDARD_INPUT for path in options.attach) + (options.prompt is None) > 1
        ),
        "--raw and --long parts take no tools.": (options.tool or options.mcp or options.folder)
        and (options.raw or options.long == "parts"),
        "--project takes no --raw or --long parts.": options.project is not None
        and (options.raw or options.long == "parts"),
        "--exact-quotes takes no --json-schema, --regex, --grammar or --choices.": (
            options.exact_quotes and any(map(flags.get, STRUCTURES))
        ),
        "--long needs --attach.": options.long and not options.attach,
        "--resume needs --chat ID, and no new question.": options.resume
        and (options.chat in (None, "new") or adds),
        "--raw takes no --begin or --long.": options.raw and (options.begin or options.long),
        "--long parts takes no --begin or --show-prompt.": options.long == "parts"
        and (options.begin or options.show_prompt),
    }
    if fault := next(filter(faults.get, faults), None):
        tell(f"inglenook run: {fault}")
        sys.exit(2)


def _question_text(options: argparse.Namespace) -> str:
    text = _read_prompt() if options.prompt is None else options.prompt
    check_question(text)
    if options.begin:
        check_question(options.begin)
    return text.lstrip("\n").rstrip() if options.prompt is None and not options.raw else text


def _read_prompt() -> str:
    if sys.stdin.isatty():
        tell("Type the prompt, then end the input with Ctrl+D (Ctrl+Z on Windows).")
    # Bytes that aren't UTF-8 are kept as surrogates, for check_question to name.
    stdin = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "surrogateescape")
    text = stdin.read(MAX_MESSAGE_CHARACTERS + 1)
    if sys.platform == "win32":  # There, `echo` and most programs write the console's code page.
        import ctypes

        with suppress(UnicodeError, LookupError):
            if len(text) <= MAX_MESSAGE_CHARACTERS and text != well_formed(text):
                page = ctypes.windll.kernel32.GetConsoleOutputCP()
                return text.encode(errors="surrogateescape").decode(f"cp{page}")
    return text


def _start(
    services: Services,
    model: LocalModel,
    question: StoredMessage,
    options: argparse.Namespace,
    flags: Values,
    cancel: Cancel,
) -> tuple[str | None, ChatSettings, Generator[Envelope, None, object]]:
    history, use = services.history, options.tool_use
    if options.project and not use:  # The model may search it.
        from inglenook.chat.agent import ToolUse

        use = ToolUse(max_steps=options.max_steps)
    if not options.chat:
        completion = _completion(services, model, question, options, flags)
        answers = completion.answers
        if use:
            from inglenook.chat.agent import answers_with_tools

            answers = partial(answers_with_tools, services, completion, None, use)
        return None, completion.base.settings, answers(new_job_id(), options.answers, cancel)
    if options.resume:
        turn = turns.resume_last(history, options.chat)
        flags = {**turn.answer.details.settings, **flags}
    else:
        own = {row.key: flags[row.key] for row in CHAT_SETTINGS if row.key in flags}
        chat_id = None if options.chat == "new" else options.chat
        details = {"folder": options.project.name} if options.project else {}
        turn = turns.ask(
            history, chat_id, question.text, own, question.files, question.details.reading, details
        )
        turn = turns.with_others(
            history, turns.with_prefill(history, turn, options.begin), options.answers - 1
        )
    events = answer_turn(
        services,
        turn,
        model,
        flags,
        cancel,
        options.logprobs,
        tool_use=use,
        project=options.project,
    )
    return turn.chat.id, services.sampling_for(model, turn.chat.settings, flags), events


def _completion(
    services: Services,
    model: LocalModel,
    question: StoredMessage,
    options: argparse.Namespace,
    flags: Values,
) -> Completion:
    """The completion for a turn that isn't saved."""
    chat = services.history.chats.get(options.chat) if options.chat not in (None, "new") else None
    past = worth_sending(services.history.messages.branch(chat.leaf_id)) if chat else []
    settings = services.sampling_for(model, chat.settings if chat else {}, flags)
    assistant_prefill = Message("assistant", options.begin) if options.begin else None
    base = Request((), settings, options.raw, assistant_prefill, logprobs=options.logprobs)
    spec = services.spec_for(model, flags)
    return Completion(
        services.scheduler,
        spec,
        [*past, question],
        base,
        grounding=options.project and Grounding(services, options.project, model, spec),
        embedder=services.any_embedder,
    )
