"""Checks every catalog entry against the hub. With --write, takes over what the hub says.

Run it where the hub can be reached. The exit status is 1 while any entry differs or can't be read.
"""

import argparse
import sys
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import tomlkit

from inglenook.core.errors import UserError
from inglenook.core.files.folders import bundled
from inglenook.engines.files.gguf_header import OPENING_BYTES, read_opening
from inglenook.library.catalog import CatalogEntry
from inglenook.library.conversion.files import DESCRIPTION_FILES
from inglenook.library.download.installation import look_up
from inglenook.library.hub.client import Hub
from inglenook.library.hub.file_checks import projector_of
from inglenook.library.hub.variants import choose_variant, list_variants


def _is_source(name: str) -> bool:
    return name in DESCRIPTION_FILES or (name.startswith("model") and name.endswith("tensors"))


def facts_on_the_hub(hub: Hub, entry: CatalogEntry, latest: bool) -> dict[str, Any]:
    reference = replace(entry.reference, revision=None) if latest else entry.reference
    repository = look_up(hub, reference)
    if not entry.file:
        files = [f for f in repository.files.values() if _is_source(f.path)]
        total = sum(file.size for file in files)
        return {
            "revision": repository.commit,
            "sources": {
                f.path: f.sha256 or sha256(hub.read_start(f, f.size)).hexdigest() for f in files
            },
            **({} if 0.99 < total / entry.download_bytes <= 1 else {"source_bytes": total}),
        }
    variant = choose_variant(reference, list_variants(repository.files))
    # Without a token, this also shows that the repository isn't gated.
    header = read_opening(hub.read_start(variant.parts[0], OPENING_BYTES))
    projector = projector_of(hub, variant, repository.files)
    sight = projector and {"projector_bytes": projector.size, "projector_sha256": projector.sha256}
    return {
        **(sight or {}),
        "revision": repository.commit,
        "file": variant.file,
        "size_bytes": variant.size,
        "sha256": variant.parts[0].sha256,
        "architecture": header.architecture or entry.architecture,
        "context": header.number("context_length") or entry.context,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="update the file")
    parser.add_argument("--latest", action="store_true", help="move the pins to each main branch")
    parser.add_argument("--file", type=Path, default=bundled("models_catalog") / "models.toml")
    options = parser.parse_args()
    document: Any = tomlkit.parse(options.file.read_text(encoding="utf-8"))
    hub, unsettled = Hub(anonymous=True), False
    for table in document["model"]:
        entry = CatalogEntry(**table.unwrap())
        try:
            found = facts_on_the_hub(hub, entry, options.latest)
        except UserError as error:
            print(f"{entry.id}: {error}")
            unsettled = True
            continue
        changes = {key: value for key, value in found.items() if value != getattr(entry, key)}
        told = (f"{key} {getattr(entry, key)} -> {value}" for key, value in changes.items())
        print(f"{entry.id}: {'; '.join(told) or 'as listed'}")
        table.update(changes)
        unsettled |= bool(changes) and not options.write
    if options.write:
        options.file.write_text(tomlkit.dumps(document), encoding="utf-8")
    return int(unsettled)


if __name__ == "__main__":
    sys.exit(main())
