"""The prompts of requests that offer tools."""

import json
import re
from typing import cast

from inglenook.prompts.glm import Glm
from inglenook.prompts.prompt import Vocabulary
from inglenook.prompts.tokenising import Prompter
from inglenook.prompts.tool_formats import SMOLLM2_TAGS
from inglenook.prompts.tool_template import ToolTemplate, table_format

_TAG = re.compile(r"<[^<>\s]+>|\[[^\[\]\s]+\]")


class ToolPrompter(Prompter):
    """`name` is the model's, by which a format may be known."""

    def __init__(self, vocabulary: Vocabulary, source: str, glm: Glm | None, name: str) -> None:
        self._table = table_format(source, vocabulary.special, glm, name)
        super().__init__(vocabulary, source, glm)

    @property
    def template(self) -> ToolTemplate:
        return cast(ToolTemplate, self._template)

    @property
    def _markup(self) -> str:
        return self.source + SMOLLM2_TAGS * (self._table == "smollm2")

    def _markers_to_mask(self) -> dict[str, int]:
        """Tags such as `</tool_response>` aren't control tokens, but a result must not hold one."""
        vocabulary = self._vocabulary
        tags = (tag for tag in set(_TAG.findall(self._markup)) if tag in vocabulary.special)
        own = {tag: vocabulary.encode(tag, parse_control=True)[-1] for tag in tags}
        return own | vocabulary.markers

    def _compile(self, special_tokens: dict[str, str]) -> ToolTemplate:
        return ToolTemplate(self.source, special_tokens, self._table)

    def _offering(self, tools: str) -> ToolTemplate:
        return self.template.offering(json.loads(tools))
