"""The pictures of earlier turns that a model won't be shown, of which the user is told."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from inglenook.core.messages import HasParts, Image, Message, Part, Text, ToolResult, plain_text
from inglenook.core.phrases import Phrase
from inglenook.engines.files.pictures import is_at_hand

_UNSEEN = Phrase("notices", "This model can't be given pictures, so it didn't see: {names}")
_MISSING = Phrase("notices", "These pictures are missing, so the model didn't see them: {names}")


def without_missing_pictures(messages: Sequence[Message]) -> tuple[Message, ...]:
    """Marks them in the text, so that the chat can go on. The question's own are refused later."""

    def marked(part: Part) -> Part:
        if isinstance(part, ToolResult):
            marks = plain_text(image for image in part.images if not is_at_hand(image))
            at_hand = tuple(filter(is_at_hand, part.images))
            return replace(part, text=marks + part.text, images=at_hand)
        is_missing = isinstance(part, Image) and not is_at_hand(part)
        return Text(plain_text([part])) if is_missing else part

    earlier = (Message(m.role, map(marked, m.parts)) if m.images else m for m in messages[:-1])
    return (*earlier, *messages[-1:])


def unseen_pictures(earlier: Sequence[HasParts], *, model_sees: bool) -> Iterator[Phrase]:
    images = [image for message in earlier for image in message.images]
    unseen = [image for image in images if not (model_sees and is_at_hand(image))]
    if names := ", ".join(dict.fromkeys(image.label for image in unseen)):
        yield (_MISSING if model_sees else _UNSEEN).fill(names=names)
