"""Keeps a file, a tool's result or its description inside the part of the prompt that holds it.

`prompts.tokenising` disguises the markers that are tokens. These are the others, and those of a
remote model, whose server turns any that it finds into tokens.
"""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from inglenook.core.messages import Attachment, Image, Message, Part, Text, ToolResult
from inglenook.core.tools import Tool

_ENDS_A_FILE = r"\[End of file\]"
_ENDS_A_RESULT = r"</\s?tool_(?:response|result|output)s?\s?>|\[End of tool output\]"
_ENDS_THE_TOOLS = r"</\s?tools\s?>"
_USUAL_MARKERS = (
    r"<[|｜][^<>|｜\s]+[|｜]?>|<\w+\|>|<(?:start|end)_of_turn>|</?tool_(?:call|response)>"
    r"|(?-i:\[/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_[A-Z]+)\]|<</?SYS>>)"
)
# A project's files come in the text of a question or of the system prompt.
_PASSAGE = re.compile(r"<passage>\n(?:[^<]++|<(?!/?passage))*+</passage>")
_ENTITIES = {"<": "&lt;", "[": "&#91;"}


@dataclass(frozen=True)
class Escaper:
    """It escapes what the regular expression `markers` matches, except for the `disguised`."""

    markers: str
    disguised: Collection[str] = ()
    in_questions: bool = False  # In the user's own words too, which may have been pasted.

    @classmethod
    def for_format(
        cls, source: str, special: Collection[str], disguised: Collection[str]
    ) -> "Escaper":
        """For the markers in a template's source that aren't `special` tokens."""
        spelt = sorted(m for m in set(re.findall(_USUAL_MARKERS, source)) if m not in special)
        return cls("|".join(map(re.escape, spelt)) or "(?!)", disguised)

    def messages(self, messages: Sequence[Message]) -> list[Message]:
        """Other typed text stays as it is: an API client may write markers on purpose."""
        return [Message(m.role, (self._part(p, m.role) for p in m.parts)) for m in messages]

    def tool(self, tool: Tool) -> Tool:
        schema = json.dumps(dict(tool.parameters), ensure_ascii=False)
        return replace(
            tool,
            description=self.text(tool.description, _ENDS_THE_TOOLS),
            parameters=json.loads(self.text(schema, _ENDS_THE_TOOLS)),
        )

    def text(self, text: str, ending: str = "(?!)") -> str:
        def escape(hit: re.Match[str]) -> str:
            return hit[0] if hit[0] in self.disguised else _ENTITIES[hit[0][0]] + hit[0][1:]

        return re.sub(rf"(?=[<\[])(?:{ending}|{self.markers})", escape, text, flags=re.IGNORECASE)

    def _part(self, part: Part, role: str) -> Part:
        match part:
            case Text(text) if self.in_questions and role == "user":
                return Text(self.text(text))
            case Text(text) if "<passage>" in text:
                return Text(_PASSAGE.sub(lambda passage: self.text(passage[0]), text))
            case Attachment(name, text):
                # A name is given on one line, where it could come to spell an ending.
                name = self.text(" ".join(name.split()), _ENDS_A_FILE)
                return replace(part, name=name, text=self.text(text, _ENDS_A_FILE))
            case Image():
                return self._image(part)
            case ToolResult(_, text, _, images):
                images = tuple(map(self._image, images))
                return replace(part, text=self.text(text, _ENDS_A_RESULT), images=images)
        return part

    def _image(self, image: Image) -> Image:
        return replace(image, name=self.text(image.name, _ENDS_A_RESULT))


FOR_SERVERS = Escaper(_USUAL_MARKERS, in_questions=True)
