import argparse
from contextlib import suppress

from inglenook.chat.services import Services
from inglenook.cli.address_flags import add_address_arguments
from inglenook.cli.console import long_work, tell, write
from inglenook.cli.setting_flags import add_setting_flags, given_settings
from inglenook.core.errors import CancelledError
from inglenook.core.events import Event, Notice, Progress
from inglenook.core.settings.model import MODEL_SETTINGS
from inglenook.core.settings.table import resolve_model
from inglenook.engines.rpc.worker import DEFAULT_PORT, offer_this_computer
from inglenook.processes.child import drain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_address_arguments(parser, DEFAULT_PORT)
    parser.add_argument(
        "--new-code", action="store_true", help="make a new pairing code; the old one stops working"
    )
    add_setting_flags(parser, (row for row in MODEL_SETTINGS if row.key in ("device", "threads")))


def run(_services: Services, options: argparse.Namespace) -> None:
    settings = resolve_model(given_settings(options, MODEL_SETTINGS))
    with long_work() as (_status, cancel), suppress(CancelledError):
        host, port = options.host, options.port
        drain(offer_this_computer(host, port, settings, cancel, new_code=options.new_code), _show)


def _show(event: Event) -> None:
    if isinstance(event, Progress):
        write(f"{event.label}\n")
    elif isinstance(event, Notice):
        tell(str(event.phrase))
