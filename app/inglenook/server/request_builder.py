"""The one kind of request into which every dialect is translated."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile
from typing import Any

from inglenook.chat.completion import variations
from inglenook.core.errors import UserError
from inglenook.core.messages import (
    File,
    Image,
    Message,
    Part,
    Request,
    Text,
    ToolResult,
    plain_text,
)
from inglenook.core.settings.kinds import Values
from inglenook.core.settings.resolved import Detail
from inglenook.core.tools import Tool
from inglenook.engines.capabilities import check_supported, supports
from inglenook.engines.model_spec import ModelSpec
from inglenook.engines.tools.schema_types import with_standard_types
from inglenook.server.errors import ApiError, invalid, unsupported
from inglenook.server.fields import Json
from inglenook.server.log import Entry, shown
from inglenook.server.models import ServedModels, with_disk_cache
from inglenook.server.sampling import ROWS, checked_settings
from inglenook.server.uploads import size_of

MAX_FILES, MAX_FILE_BYTES = 200, 256 * 2**20
_DETAILS: dict[str, Detail] = {"low": "low", "high": "high", "original": "high"}


@dataclass(frozen=True)
class Asked:
    """There are `copies` of each prompt among the `requests`. `name` is the model's, as given."""

    name: str
    spec: ModelSpec
    requests: tuple[Request, ...]
    copies: int = 1


class RequestBuilder:
    """What a dialect uses to put its request together. It may be slow."""

    def __init__(self, served: ServedModels, name: str, entry: Entry) -> None:
        self.name, self.entry, self._served = name or served.default_name(), entry, served
        entry.model = shown(self.name, 300)
        self.model = served.named(self.name)
        self.spec = served.spec_for(self.model)
        self._files = self._file_bytes = 0

    def pictures(self, encoded: str, detail: str = "") -> list[Image]:
        if not self.spec.sees:
            raise self._served.services.blind_error(self.spec)
        # By its suffix, what isn't a picture is refused, and isn't read as text.
        found = [file for file in self.files(encoded, "picture.png") if isinstance(file, Image)]
        if not found:
            raise invalid("That data is not a picture. Send a PNG or a JPEG.", "messages")
        return [replace(image, detail=_DETAILS.get(detail, "")) for image in found]

    def files(self, encoded: str, name: str) -> list[File]:
        files = self._served.uploads.read(encoded, name)
        self._files += len(files)
        self._file_bytes += size_of(files)
        if self._files > MAX_FILES or self._file_bytes > MAX_FILE_BYTES:
            limits = (
                f"{MAX_FILES} pictures and files, of {MAX_FILE_BYTES // 2**20} MiB when decoded"
            )
            raise invalid(f"A request may hold {limits}. Send fewer.", "messages")
        return files

    def without_hosted(self, tools: Sequence[Tool], hosted: Sequence[str]) -> tuple[Tool, ...]:
        """Agents offer their maker's own tools, such as web search, unasked among the others."""
        if hosted and not tools:
            raise unsupported(f"A tool of the type {hosted[0]}", "tools")
        self.entry.pass_over(f"tools.{kind}" for kind in hosted)
        return tuple(tools)

    def chat(
        self,
        messages: Sequence[Message],
        given: Json,
        defaults: Values | None = None,
        copies: int = 1,
        **fields: Any,
    ) -> Asked:
        """A last message from the assistant is continued. `fields` are a `Request`'s."""
        system = list(takewhile(lambda message: message.role == "system", messages))
        chat = list(messages[len(system) :])
        is_begun = chat and chat[-1].role == "assistant" and not chat[-1].calls
        prefill = chat.pop() if is_begun else None
        if not chat and system and system[-1].text:  # Some clients put the whole task there.
            chat = [Message("user", system.pop().parts)]
        if not chat:
            raise invalid("Give at least one message from the user.", "messages")
        self.entry.note_text(question=plain_text(chat[-1].parts))
        instructions = "\n\n".join(filter(None, (message.text for message in system)))
        request = self._request(given, defaults or {}, instructions, fields)
        tools = tuple(
            replace(t, parameters=with_standard_types(t.parameters)) for t in request.tools
        )
        request = replace(request, messages=tuple(chat), assistant_prefill=prefill, tools=tools)
        return Asked(self.name, self.spec, variations(request, copies), copies)

    def raw(
        self,
        prompts: Sequence[str],
        given: Json,
        defaults: Values | None = None,
        copies: int = 1,
        **fields: Any,
    ) -> Asked:
        self.entry.note_text(question=prompts[-1])
        request = self._request(given, defaults or {}, "", fields)
        each = (replace(request, messages=(Message("user", p),), raw=True) for p in prompts)
        requests = tuple(copy for one in each for copy in variations(one, copies))
        return Asked(self.name, self.spec, requests, copies)

    def _request(self, given: Json, defaults: Values, system: str, fields: Json) -> Request:
        if self.model.facts.embeds:
            raise invalid("This model makes only embeddings.", "model")
        own, engine = checked_settings(given), self.model.engine
        # Clients often send, unasked, the value that turns a setting off.
        wishes = [key for key, value in own.items() if not _turns_off(key, value)]
        if fields.get("logprobs") is not None:
            wishes.append("logprobs")
        for key in wishes:
            try:
                check_supported(engine, [key])
            except UserError as error:
                raise ApiError(400, error, "unsupported_parameter", key) from None
        usual = {key: value for key, value in defaults.items() if supports(engine, key)}
        layers = usual, self._served.flags_for(self.model), own
        settings = self._served.services.sampling_for(
            self.model, *layers, {"system": system} if system else {}
        )
        request = Request((), settings, cache_scope="api", may_trim=False)
        return with_disk_cache(replace(request, **fields), self.spec)


def on_lines(parts: Iterable[Part]) -> list[Part]:
    """Joins neighbouring texts, each on a line of its own."""
    joined: list[Part] = []
    for are_texts, run in groupby(parts, lambda part: isinstance(part, Text)):
        if are_texts:
            joined.append(Text("\n".join(part.text for part in run if isinstance(part, Text))))
        else:
            joined += run
    return joined


def tool_result(call_id: str, parts: Iterable[Part], is_error: bool = False) -> ToolResult:
    content = Message("user", parts)
    text = plain_text(part for part in content.parts if not isinstance(part, Image))
    return ToolResult(call_id, text, is_error, content.images)


def _turns_off(key: str, value: object) -> bool:
    row = ROWS[key]
    return bool(value == (row.default if row.off is None else row.off))
