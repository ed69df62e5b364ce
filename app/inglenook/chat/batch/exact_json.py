"""JSON whose numbers stay as the user wrote them. As floats, 1.10 and 1e999 would change."""

import json
from dataclasses import dataclass
from secrets import token_hex


@dataclass(frozen=True)
class ExactNumber:
    """For the `parse_float` of `json.loads`."""

    text: str


def as_line(value: object) -> str:
    mark = token_hex(16)
    line = json.dumps(value, ensure_ascii=False, default=lambda n: f"{mark}{n.text}{mark}")
    return line.replace(f'"{mark}', "").replace(f'{mark}"', "")
