"""Every row of the settings table as a flag."""

import argparse
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from inglenook.core.errors import SettingError, UserError
from inglenook.core.settings.kinds import Choice, Setting, Text, TextList, Toggle
from inglenook.core.settings.table import SETTINGS
from inglenook.documents.plain import NO_TEXT, read_text
from inglenook.engines.capabilities import EngineName, check_supported


def add_setting_flags(parser: argparse.ArgumentParser, rows: Iterable[Setting]) -> None:
    group = parser.add_argument_group("settings", argument_default=argparse.SUPPRESS)
    for row in rows:
        if isinstance(row, Toggle):
            group.add_argument(row.flag, action=argparse.BooleanOptionalAction, help=str(row.help))
        elif isinstance(row, TextList):
            group.add_argument(
                row.flag,
                action="extend",
                type=partial(_parse, row),
                metavar="TEXT",
                help=f"{row.help} May be repeated." + f" Use {row.form}." * bool(row.form),
            )
        elif isinstance(row, Text) and row.flag_names_a_file:
            group.add_argument(row.flag, type=Path, metavar="FILE", help=str(row.help))
        else:
            default = "" if row.default in (None, "") else f" Default: {row.default}."
            group.add_argument(
                row.flag,
                type=partial(_parse, row),
                metavar=_placeholder(row),
                help=f"{row.help}{default}",
            )


def given_settings(options: argparse.Namespace, rows: tuple[Setting, ...]) -> dict[str, Any]:
    return {
        row.key: row.parse(_given(getattr(options, row.key))) for row in rows if row.key in options
    }


def _given(value: object) -> object:
    if not isinstance(value, Path):
        return value
    if not (text := read_text(value)).strip():  # An empty file would constrain nothing.
        raise UserError(NO_TEXT, path=value)
    return text


def supported_settings(options: argparse.Namespace, engine: EngineName) -> dict[str, Any]:
    """Every setting that was given as a flag. One that the engine doesn't support is refused."""
    flags = given_settings(options, SETTINGS)
    check_supported(engine, flags, as_flags=True)
    return flags


def _placeholder(row: Setting) -> str:
    if isinstance(row, Choice):
        return "|".join(map(str, row.options))
    return "TEXT" if isinstance(row, Text) else "N"


def _parse(row: Setting, text: str) -> object:
    try:
        if not isinstance(row, TextList):
            return row.parse(text)
        # As in the window. A row with a form may name a Windows path, such as C:\new.
        return row.parse([text if row.form else text.replace("\\n", "\n")])
    except SettingError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
