"""What `convert` and `quantize` have in common."""

import argparse
from pathlib import Path

from inglenook.cli.console import long_work, write
from inglenook.engines.files.quants import BYTES_PER_WEIGHT, QuantOptions
from inglenook.library.conversion.jobs import make_gguf
from inglenook.processes.child import drain


def add_output_arguments(parser: argparse.ArgumentParser, default_quant: str | None) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    parser.add_argument(
        "--quant",
        type=str.upper,
        default=default_quant,
        required=not default_quant,
        metavar="Q",
        help=", ".join(BYTES_PER_WEIGHT) + f"; {default_quant} by default" * bool(default_quant),
    )
    parser.add_argument(
        "--pure", action="store_true", help="the same type for every tensor, with none kept finer"
    )


def make(source: Path, target: Path, options: QuantOptions) -> None:
    with long_work() as (status, cancel):
        made = drain(make_gguf(source, target, options, cancel), status.show)
    write(f"{made}\n")
