import argparse

from inglenook.chat.services import Services
from inglenook.cli.console import tell, write_json, write_table
from inglenook.core.phrases import byte_size
from inglenook.library.catalog import catalog


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON list")


def run(services: Services, options: argparse.Namespace) -> None:
    models = services.library.models()
    if options.json:
        write_json(
            [
                {
                    "id": model.id,
                    "name": model.name,
                    "path": str(model.path),
                    "source": model.source,
                    "engine": model.engine,
                    "size_bytes": model.size_bytes,
                }
                for model in models
            ]
        )
    elif models:
        write_table([(model.id, byte_size(model.size_bytes), model.name) for model in models])
    else:
        tell(f"No models yet. Get one with `inglenook pull {catalog()[0].id}`.")
