import argparse
from pathlib import Path

from inglenook.chat.services import Services
from inglenook.cli.console import write
from inglenook.core.errors import explain_file_errors
from inglenook.storage.markdown_export import chat_as_markdown


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chat", nargs="?", metavar="ID", help="all chats, if left out")
    parser.add_argument("--format", choices=["md"], required=True)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="instead of stdout")


def run(services: Services, options: argparse.Namespace) -> None:
    history = services.history
    history.recover()
    chats = [history.chat(options.chat)] if options.chat else history.chats()
    text = "\n".join(chat_as_markdown(chat, history.branch(chat.leaf_id)) for chat in chats)
    if options.output:
        with explain_file_errors(options.output):
            options.output.write_text(text, encoding="utf-8")
    else:
        write(text)
