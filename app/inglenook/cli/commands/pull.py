import argparse

from inglenook.chat.services import Services
from inglenook.cli.console import long_work, write
from inglenook.engines.child import drain
from inglenook.library.catalog import find_reference
from inglenook.library.pull import pull


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "reference", metavar="REF", help="a catalog id, owner/repo, owner/repo:QUANT or a hub URL"
    )
    parser.add_argument("--quant", metavar="Q", help="such as Q4_K_M, Q8_0 or F16")


def run(services: Services, options: argparse.Namespace) -> None:
    reference = find_reference(options.reference, options.quant)
    with long_work() as (status, cancel):
        model = drain(pull(services.library, reference, cancel), status.show)
    write(f"{model.path}\n")
