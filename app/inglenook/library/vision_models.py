"""Which model to offer when the chosen one can't see pictures."""

from collections.abc import Sequence

from inglenook.core.errors import CANNOT_SEE, BlindError
from inglenook.core.phrases import Phrase
from inglenook.library.catalog import CatalogEntry, catalog, entry_for
from inglenook.library.discovery.pairing import is_of_a_seeing_family
from inglenook.library.local_model import LocalModel


def may_lack_its_projector(model: LocalModel) -> bool:
    entry = entry_for(model)
    could_see = entry.sees if entry else is_of_a_seeing_family(model.facts.architecture)
    return could_see and not model.sees


def seeing_alternative(
    models: Sequence[LocalModel], language: str = "en", current: LocalModel | None = None
) -> LocalModel | CatalogEntry | None:
    """The `current` model's entry if only its projector is lacking, or else one that is installed.

    Failing those, the catalog's smallest. A server is never offered: the picture may be private.
    """
    if current and (entry := entry_for(current)) and entry.sees and not current.sees:
        return entry
    installed = [m for m in models if m.projector and m.available and m.facts.known_architecture]
    if installed:
        size = current.size_bytes if current else 0
        return min(installed, key=lambda model: abs(model.size_bytes - size))
    seeing = [entry for entry in catalog() if entry.sees]
    return min(seeing, key=lambda entry: not entry.merit.get(language), default=None)


def blind_error(models: Sequence[LocalModel], current: LocalModel | None) -> BlindError:
    other = seeing_alternative(models, current=current)
    if isinstance(other, LocalModel):
        phrase = Phrase(
            "errors", "This model can't see pictures. Choose {name}, which is installed and can."
        )
        return BlindError(phrase, name=other.name)
    if not other:
        return BlindError(CANNOT_SEE)
    if current and other is entry_for(current):
        phrase = Phrase(
            "errors",
            "{name} can't see pictures without its projector. Download that on the Models page, or "
            "with `inglenook pull {id}`.",
        )
    else:
        phrase = Phrase(
            "errors",
            "This model can't see pictures. {name} can: download it on the Models page, or with "
            "`inglenook pull {id}`.",
        )
    return BlindError(phrase, name=other.name, id=other.id)
