"""The models that the app offers by itself."""

import tomllib
from dataclasses import dataclass, field, replace
from functools import cache

from inglenook.core.folders import bundled
from inglenook.library.references import Reference, parse_reference


@dataclass(frozen=True)
class CatalogEntry:
    id: str
    name: str
    summary: dict[str, str] = field(compare=False)  # By language.
    licence: str
    download_bytes: int
    repo: str
    quant: str
    revision: str | None = None
    file: str | None = None

    @property
    def reference(self) -> Reference:
        return Reference(self.repo, self.quant, self.revision, self.file)


@cache
def catalog() -> tuple[CatalogEntry, ...]:
    """The first entry is the one that a newcomer is offered."""
    with (bundled("models_catalog") / "models.toml").open("rb") as file:
        return tuple(CatalogEntry(**entry) for entry in tomllib.load(file)["model"])


def find_reference(text: str, quant: str | None = None) -> Reference:
    """What `text` names: a catalog id, or anything that `parse_reference` reads."""
    entry = next((entry for entry in catalog() if entry.id == text.strip().lower()), None)
    reference = entry.reference if entry else parse_reference(text)
    if quant and quant.upper() != reference.quant:
        return replace(reference, quant=quant.upper(), file=None)
    return reference
