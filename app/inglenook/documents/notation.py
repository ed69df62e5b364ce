"""How tables, superscripts and subscripts are written, whichever format they come from."""

import re
from collections.abc import Iterable, Iterator, Sequence

# Unicode's noncharacters, which are meant for a program's own use. They carry through anydoc what
# its document model has no place for.
NEW_LINE, NEW_PAGE, _RAISED, _LOWERED, END_SCRIPT = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"
SCRIPTS = {"superscript": _RAISED, "subscript": _LOWERED}
LEAST_SHIFT = 5  # The least shift, in half points, that makes a superscript or subscript.

_PLAIN = "0123456789+-−–=()"
_SMALL = {
    _RAISED: str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾"),
    _LOWERED: str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎"),
}
_PIECE = f"[^{_RAISED}{_LOWERED}{END_SCRIPT}\n]*"
_SCRIPT = re.compile(f"([{_RAISED}{_LOWERED}])({_PIECE}(?:{END_SCRIPT}\\1{_PIECE})*){END_SCRIPT}")
_SCRIPT_MARK = re.compile(f"[{_RAISED}{_LOWERED}{END_SCRIPT}]")
# These need no raising to be understood: ordinals, signs, and references in brackets.
_SAME_ON_THE_LINE = re.compile(r"st|nd|rd|th|\W*|\[.*\]")


def scripted(text: str, position: str | None) -> str:
    """Marks a superscript or a subscript for `write_scripts`. Other text stays as it is."""
    return f"{SCRIPTS[position]}{text}{END_SCRIPT}" if position in SCRIPTS and text else text


def write_scripts(text: str) -> str:
    """Writes 10⁶ and H₂O where Unicode has the characters, and otherwise x^(n+1)."""
    if END_SCRIPT in text:
        for _ in range(3):  # Scripts of scripts, from the inside out.
            text = _SCRIPT.sub(_write_script, text)
    return _SCRIPT_MARK.sub("", text)


def _write_script(match: re.Match[str]) -> str:
    whole = _SCRIPT_MARK.sub("", match[2])
    if not (text := whole.strip()).strip(_PLAIN):
        return whole.translate(_SMALL[match[1]])
    if _SAME_ON_THE_LINE.fullmatch(text):
        return whole
    return whole.replace(text, f"{'^' if match[1] == _RAISED else '_'}({text})", 1)


def struck(text: str) -> str:
    words = text.strip()
    return text.replace(words, f"~~{words}~~", 1) if words else text


def comment(author: str | None, text: str) -> str:
    return f"[{comment_label(author)}: {text.strip()}]"


def comment_label(author: str | None) -> str:
    return f"Comment by {author}" if author and author.strip() else "Comment"


def table(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Lines of Markdown. The first row is the head, and has every column."""
    for number, row in enumerate(rows):
        yield f"| {' | '.join(map(_cell, row))} |\n"
        if not number:
            yield "| --- " * len(row) + "|\n"


def _cell(text: str) -> str:
    if "\n" in text or NEW_LINE in text:
        lines = text.replace(NEW_LINE, "\n").split("\n")
        text = "<br>".join(filter(None, map(str.strip, lines)))
    return text.strip().replace("|", "\\|")
