"""Seeded changes to good input."""

import re

ODD_VALUES = (None, True, -1, 0, 2**70, 1e308, -0.5, "", "x", "\ud800", "\0", [], {}, [[]], [None])
_ODD_TEXT = (
    *"\n\r\f\\`*_$[](){}<>|#:;/=,.%-+!?~^&'\"“” \t\0茶²İ",
    *("$$", "```", "<think>", "</think>", "9" * 5000, "nan"),
)
_ODD_ATTRIBUTES = ("", "0", "-1", "1e999", "nan", "9" * 9, "9" * 30, "XFD1048576", "x", "../a", "²")
_VALUE = re.compile(r'(?<==")(?!http|urn)[^"<>]+(?=")|(?<=>)[^<>]+(?=<)')
_ELEMENT = re.compile(r"<[\w:]+[^<>]*/>|<([\w:]+)[^<>]*>[^<>]*</\1>")


def changed_json(value, rng):
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        copy = value.copy()
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.1:
            del copy[key]
        else:
            copy[key] = changed_json(value[key], rng)
        return copy
    if isinstance(value, str) and rng.random() < 0.4:
        return changed_text(value, rng)
    return rng.choice(ODD_VALUES)


def changed_text(text, rng):
    for _ in range(rng.choice((1, 1, 2, 4, 8))):
        at, start = rng.randint(0, len(text)), rng.randint(0, len(text))
        own = text[start : start + rng.randint(1, 20)] * rng.choice((1, 1, 1, 2, 300))
        piece = rng.choice(_ODD_TEXT) if rng.random() < 0.7 else own
        text = text[:at] + piece + text[at + rng.randint(0, 3) :]
    return text


def changed_markup(source, rng):
    """Mostly stays well-formed, so that it gets past the XML parser to our own code."""
    for _ in range(rng.randint(1, 3)):
        pattern = _ELEMENT if rng.random() < 0.3 else _VALUE
        if not (found := list(pattern.finditer(source))) or rng.random() < 0.05:
            return changed_text(source, rng)
        place = rng.choice(found)
        odd = ("", place[0] * 2, place[0] * 300) if pattern is _ELEMENT else _ODD_ATTRIBUTES
        source = source[: place.start()] + rng.choice(odd) + source[place.end() :]
    return source


def pieces_of(data, rng):
    step = rng.randint(1, 30) + len(data) // 20
    return [data[at : at + step] for at in range(0, len(data), step)]


def on_changed_bytes(path, read):
    """The file's start is changed in place, and put back."""
    start = path.read_bytes()[:12_000]

    def attempt(rng):
        with path.open("r+b", buffering=0) as file:
            for _ in range(rng.randint(1, 3)):
                junk = rng.choice((b"\xff" * 8, b"\0" * 8, rng.randbytes(1), b"\x09", b"\x08"))
                file.seek(int((len(start) - 8) * rng.random() ** 2))
                file.write(junk)
            try:
                read(path)
            finally:
                file.seek(0)
                file.write(start)

    return attempt
