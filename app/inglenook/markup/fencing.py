"""Writes a text as a code block."""

import re


def fenced(code: str, language: str = "") -> str:
    """The fence is longer than any in the code, which so can't end the block."""
    fence = "`" * max(3, max(map(len, re.findall("`+", code)), default=0) + 1)
    return f"{fence}{language}\n{code.rstrip()}\n{fence}"
