"""Searches the hub and reads its pages. Each function is a job for a child process."""

import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import huggingface_hub

from inglenook.core.errors import HubUnreachableError, TokenNeededError, UserError
from inglenook.core.phrases import Phrase
from inglenook.engines.files.detection import missing_engine
from inglenook.engines.files.gguf_header import OPENING_BYTES, read_opening
from inglenook.engines.files.quants import likely_size
from inglenook.engines.llama.load.dry_run import knows_architecture
from inglenook.library.conversion.encoder import source_in
from inglenook.library.conversion.files import check_safetensors
from inglenook.library.download.transfer import fetch
from inglenook.library.file_facts import facts_in
from inglenook.library.hub.client import Hub, Repository
from inglenook.library.hub.file_checks import check_kind_of, descriptions_in, projector_of
from inglenook.library.hub.listings import UNKNOWN_ARCHITECTURE, Listing, Offer, SearchHit
from inglenook.library.hub.references import Reference
from inglenook.library.hub.tokens import keep_token
from inglenook.library.hub.variants import Variant, list_variants, usual_choice
from inglenook.markup.model_card import MAX_CARD_BYTES, card_html

_MAX_HITS = 40
_CHAT_TASKS = (None, "text-generation", "image-text-to-text", "any-to-any", "translation")
_OFFERED_CONVERSIONS = ("Q4_K_M", "Q5_K_M", "Q6_K", "Q8_0", "F16")


def search(words: str, mirror: bool) -> list[SearchHit]:
    hub = Hub(mirror=mirror)

    def hits() -> list[SearchHit]:
        found = hub.api.list_models(
            search=words,
            filter="gguf",
            sort="downloads",
            limit=_MAX_HITS,
            expand=["downloads", "gated", "pipeline_tag", "tags"],
        )
        return [
            SearchHit(info.id, info.downloads or 0, _licence(info), bool(info.gated))
            for info in found
            if info.pipeline_tag in _CHAT_TASKS
        ]

    try:
        return hub.ask(words, hits)
    except HubUnreachableError:
        raise
    except UserError as error:
        # The usual messages would take the words for a model's name.
        if (status := error.phrase.values.get("status")) in (None, 402):
            raise
        phrase = Phrase(
            "errors",
            "{hub} refused the search (HTTP {status}). Your network or mirror may block searches, "
            "or your access token may have expired. You can still paste a model's name or address.",
        )
        raise UserError(phrase, hub=hub.endpoint, status=status) from error


def describe(reference: Reference, mirror: bool) -> Listing:
    hub = Hub(mirror=mirror)
    repository = hub.repository(reference.repo, reference.revision)
    listing = Listing(
        reference.repo, f"{hub.endpoint}/{reference.repo}", _licence(repository.info), ()
    )
    if readme := repository.files.get("README.md"):
        with suppress(UserError):  # The list of files matters more.
            text = hub.read_start(readme, MAX_CARD_BYTES).decode("utf-8-sig", "replace")
            listing = replace(listing, card_html=card_html(text))
    try:
        if variants := list_variants(repository.files):
            listing = replace(listing, offers=_ready_offers(reference, variants))
            listing = replace(listing, warning=_warning(hub, usual := usual_choice(variants)))
            projector = projector_of(hub, usual, repository.files)
            return replace(listing, projector_bytes=projector.size if projector else 0)
        return replace(listing, offers=_conversion_offers(hub, reference, repository))
    except HubUnreachableError:
        raise
    except UserError as error:
        return replace(listing, obstacle=error)


def save_token(token: str) -> None:
    """Checked with the hub, and kept for that hub alone."""
    refusal = TokenNeededError(
        Phrase(
            "errors",
            "The hub doesn't accept this token. Copy it again from your account's Access Tokens "
            "page; it starts with hf_.",
        )
    )
    if not (token.isascii() and token.replace("_", "").replace("-", "").isalnum()):
        raise refusal
    with (hub := Hub(anonymous=True)).explain_errors(""):
        try:
            if hub.is_hugging_face:
                huggingface_hub.login(token, skip_if_logged_in=False)
            else:
                hub.api.whoami(token)
                keep_token(hub.endpoint, token)
        except huggingface_hub.errors.HfHubHTTPError as error:
            raise (refusal if error.response.status_code in (401, 403) else error) from None
        except ValueError:
            raise refusal from None


def _licence(info: huggingface_hub.ModelInfo) -> str:
    own_name = info.card_data and info.card_data.get("license_name")
    tagged = (tag.removeprefix("license:") for tag in info.tags or () if tag.startswith("license:"))
    stated = info.card_data and info.card_data.get("license")
    return str(own_name or next(tagged, "") or stated or "")[:100]


def _ready_offers(reference: Reference, variants: list[Variant]) -> tuple[Offer, ...]:
    quants = [variant.quant for variant in variants]
    return tuple(
        Offer(
            replace(reference, quant=variant.quant, file=variant.file),
            variant.quant if quants.count(variant.quant) == 1 else variant.names[0],
            variant.size,
            variant.size,
            len(variant.parts),
        )
        for variant in sorted(variants, key=lambda variant: variant.size)
    )


def _warning(hub: Hub, variant: Variant) -> Phrase | None:
    """Reading the file's first bytes also shows whether a gated repository lets us in."""
    if (engine := check_kind_of(hub, variant)) != "llama.cpp":
        return missing_engine(engine)
    facts = facts_in(read_opening(hub.read_start(variant.parts[0], OPENING_BYTES)))
    if facts.architecture and not knows_architecture(facts.architecture):
        return UNKNOWN_ARCHITECTURE.fill(name=facts.architecture)
    if facts.architecture and not facts.chats:
        return Phrase("notices", "This model can't chat: it makes embeddings, or is an add-on.")
    return None


def _conversion_offers(hub: Hub, reference: Reference, repository: Repository) -> tuple[Offer, ...]:
    files = repository.files
    check_safetensors(repository.name, files)
    with tempfile.TemporaryDirectory() as folder:
        for name, file in descriptions_in(files).items():
            fetch(hub, file, Path(folder, name))
        source = source_in(Path(folder))
        download = sum(files[name].size for name in source.weight_files() if name in files)
    weights = download / source.bytes_per_weight
    return tuple(
        Offer(
            replace(reference, quant=quant),
            quant,
            likely_size(weights, source.width, quant),
            download,
        )
        for quant in _OFFERED_CONVERSIONS
    )
