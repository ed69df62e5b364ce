import argparse
import os
import sys
from contextlib import closing, suppress
from pathlib import Path

from inglenook.chat.services import Services
from inglenook.cli.address_flags import add_address_arguments
from inglenook.cli.console import long_work, write
from inglenook.cli.setting_flags import add_setting_flags, given_settings, supported_settings
from inglenook.core.errors import CancelledError, UserError
from inglenook.core.events import Progress
from inglenook.core.phrases import Phrase
from inglenook.core.settings.table import SETTINGS
from inglenook.processes.child import drain
from inglenook.server.app import RunningServer
from inglenook.server.defaults import DEFAULT_PORT, KEY_VARIABLE
from inglenook.server.log import RequestLog
from inglenook.server.models import ServedModels
from inglenook.server.origins import read_origin

_STATUS_EVERY_S = 0.25


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", nargs="?", metavar="MODEL", help="listed first, and loaded now")
    add_address_arguments(parser, DEFAULT_PORT)
    parser.add_argument(
        "--api-key",
        default=os.environ.get(KEY_VARIABLE, ""),
        metavar="KEY",
        help=f"lets in other accounts and computers; {KEY_VARIABLE} keeps it out of shell history",
    )
    parser.add_argument(
        "--tls-cert", type=Path, metavar="FILE", help="serve HTTPS, with this PEM certificate"
    )
    parser.add_argument(
        "--tls-key", type=Path, metavar="FILE", help="its private key, unless that file holds it"
    )
    parser.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="lets in a web page or a plug-in, such as app://obsidian.md; repeats",
    )
    add_setting_flags(parser, SETTINGS)


def run(services: Services, options: argparse.Namespace) -> None:
    _hide_arguments_with(options.api_key)
    if options.tls_key and not options.tls_cert:
        raise UserError(Phrase("errors", "--tls-key needs --tls-cert. Give both."))
    if options.model:
        model = services.library.find(options.model)
        offered = ServedModels(
            services, (options.model, model), supported_settings(options, model.engine)
        )
    elif given_settings(options, SETTINGS):
        raise UserError(Phrase("errors", "Settings are for MODEL. Name one, or leave them out."))
    else:
        offered = ServedModels(services)
    key, tls = options.api_key.strip(), (options.tls_cert, options.tls_key)
    origins = list(map(read_origin, options.allow_origin))
    log = RequestLog(warn=lambda line: print(line, file=sys.stderr))
    server = RunningServer(offered, options.host, options.port, key, *tls, origins=origins, log=log)
    with closing(server), long_work() as (status, cancel):
        with suppress(CancelledError):
            if options.model:
                drain(services.scheduler.load(offered.spec_for(model), cancel), status.show)
            status.clear()
            server.start()
            write(f"Serving on {server.address}\n")
        shown = (0, 0)
        while not cancel.wait(_STATUS_EVERY_S):
            if (counts := services.scheduler.api_counts()) != shown:
                label, shown = Phrase("progress", "{active} active, {waiting} waiting"), counts
                status.show(Progress(label.fill(active=counts[0], waiting=counts[1])))


def _hide_arguments_with(key: str) -> None:
    """Every account can list a process's arguments, except on Windows."""
    if sys.platform != "win32" and key and any(key in argument for argument in sys.argv):
        from setproctitle import setproctitle

        setproctitle("inglenook serve")
