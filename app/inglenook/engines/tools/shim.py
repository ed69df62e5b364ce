"""The binding of `packaging/engine/chat.cpp`, through which we use llama.cpp's chat code."""

import ctypes
import json
import weakref
from collections.abc import Mapping
from functools import cache
from typing import Any

from inglenook.core.errors import ToolsError
from inglenook.core.phrases import Phrase
from inglenook.prompts.tool_formats import ToolList
from inglenook.streaming.calls import Parsed

_STOCK_BUILD = Phrase(
    "errors",
    "This build of llama.cpp can't make tool calls. Use Inglenook's installer, or build ours "
    "with: python3 run.py",
)


class ShimError(ValueError):
    """llama.cpp can't make sense of a template or a schema."""


@cache
def library() -> ctypes.CDLL:
    # This loads libllama, which ours links to.
    from inglenook.engines.llama.native.ggml import LIBRARY_FOLDER

    found = LIBRARY_FOLDER.glob("*inglenook-chat.*")
    if not (path := next((p for p in found if p.suffix in (".so", ".dll", ".dylib")), None)):
        raise ToolsError(_STOCK_BUILD)
    shim = ctypes.CDLL(str(path))
    for name in ("calls_open", "calls_grammar", "calls_parse", "schema_grammar"):
        getattr(shim, f"inglenook_{name}").restype = ctypes.c_char_p
    shim.inglenook_calls_close.restype = None
    return shim


def schema_grammar(schema: Mapping[str, Any]) -> str:
    """GBNF for JSON that fits the schema, as far as llama.cpp understands that."""
    return str(_read(library().inglenook_schema_grammar(json.dumps(schema).encode())))


class TemplateCalls:
    """The calls that a template writes for these tools. `literals` are the format's fixed texts."""

    def __init__(self, template: str, bos: str, eos: str, tools: ToolList, parallel: bool) -> None:
        asked = {"template": template, "bos": bos, "eos": eos, "tools": tools, "parallel": parallel}
        shim, self._handle = library(), ctypes.c_void_p()
        reply = shim.inglenook_calls_open(json.dumps(asked).encode(), ctypes.byref(self._handle))
        facts = _read(reply)
        weakref.finalize(self, shim.inglenook_calls_close, self._handle)
        self.openers: list[str] = facts["openers"]
        self.literals: list[str] = facts["literals"]

    def grammar(self) -> str:
        return str(_read(library().inglenook_calls_grammar(self._handle)))

    def parse(self, run: str, may_go_on: bool) -> Parsed:
        data = run.encode(errors="replace")
        size, flag = ctypes.c_size_t(len(data)), ctypes.c_bool(may_go_on)
        try:
            parsed = _read(library().inglenook_calls_parse(self._handle, data, size, flag))
        except ShimError:  # Such as arguments that are nested too deeply.
            return Parsed(failed=True)
        end = len(data[: parsed["end"]].decode(errors="ignore")) if parsed["matched"] else None
        return Parsed(list(map(tuple, parsed["calls"])), end, parsed["failed"])


def _read(reply: bytes) -> Any:
    if isinstance(value := json.loads(reply), dict) and "error" in value:
        raise ShimError(value["error"])
    return value
