"""The flags of a command that listens."""

import argparse


def add_address_arguments(parser: argparse.ArgumentParser, default_port: int) -> None:
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on; by default, loopback only"
    )
    parser.add_argument(
        "--port",
        type=_port,
        default=default_port,
        metavar="N",
        help=f"{default_port} by default; 0 takes any free one",
    )


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**16:
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)
