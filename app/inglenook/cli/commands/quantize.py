import argparse

from inglenook.chat.services import Services
from inglenook.cli.conversion import add_output_arguments, make
from inglenook.engines.files.quants import QuantOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="FILE", help="a .gguf file, or an id from `models`")
    add_output_arguments(parser, None)
    parser.add_argument(
        "--requantize", action="store_true", help="allow an input that is quantised already"
    )
    parser.add_argument(
        "--keep-split", action="store_true", help="write as many files as the input has"
    )


def run(services: Services, options: argparse.Namespace) -> None:
    how = QuantOptions(options.quant, options.requantize, options.pure, options.keep_split)
    make(services.library.find(options.model).path, options.output, how)
