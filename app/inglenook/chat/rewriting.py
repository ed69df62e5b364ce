"""Has the model rewrite a passage of a message, and compares the result with it."""

import re
from collections.abc import Generator
from difflib import SequenceMatcher
from threading import Event as Cancel
from typing import Literal

from inglenook.chat.services import Services
from inglenook.chat.side_jobs import run_side_job
from inglenook.core.errors import UserError
from inglenook.core.events import Event
from inglenook.core.phrases import Phrase
from inglenook.library.local_model import LocalModel

Change = tuple[Literal["same", "removed", "added"], str]

_MOST_COMPARED_WORDS = 4000
_WORD = re.compile(r"\s+|[0-9A-Za-z\u00c0-\u052f'’]+|.")
_NOTHING = Phrase(
    "errors", "The model wrote nothing. Try again, or word the instruction otherwise."
)
_CUT = Phrase(
    "errors", "The model didn't finish the new passage. Try again, or select a shorter one."
)


def rewrite(
    services: Services,
    model: LocalModel,
    old: str,
    instruction: str,
    cancel: Cancel,
) -> Generator[Event, None, str]:
    """The new passage, with the white space that stood around the old one."""
    # Given the text around the passage too, a small model rewrites that instead.
    prompt = (
        f"Rewrite the passage below. {instruction.strip()}\n"
        "Keep its language unless told otherwise. Reply with the rewritten passage alone, without "
        f"quotes or comments.\n\nPassage:\n{old.strip()}"
    )
    limit = 400 + 2 * len(old.encode())
    answer = yield from run_side_job(services, model, prompt, {"max_tokens": limit}, cancel)
    if answer.finish.reason == "length":
        raise UserError(_CUT)
    new = re.sub(r"^(?:Rewritten )?[Pp]assage:\s*", "", answer.text.strip())
    if re.fullmatch('["“][^"“”]+["”]', new) and not old.strip().startswith(('"', "“")):
        new = new[1:-1]
    if not new:
        raise UserError(_NOTHING)
    return old[: len(old) - len(old.lstrip())] + new + old[len(old.rstrip()) :]


def changes(old: str, new: str) -> list[Change]:
    """Word by word, and in Chinese character by character."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    if len(before) + len(after) > _MOST_COMPARED_WORDS:  # Comparing takes quadratic time.
        before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    found: list[Change] = []
    removed = added = ""
    for kind, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        was, now = "".join(before[a:b]), "".join(after[c:d])
        # A space between two changed words is part of the change, which then reads as one.
        if kind == "equal" and not (was == " " and (removed or added)):
            found += [("removed", removed), ("added", added), ("same", was)]
            removed = added = ""
        else:
            removed, added = removed + was, added + now
    found += [("removed", removed), ("added", added)]
    return [change for change in found if change[1]]
