"""What a repository's listing and its files' first bytes tell, before any long download."""

from collections.abc import Mapping

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase, byte_size
from inglenook.engines.capabilities import EngineName
from inglenook.engines.chatglm.ggml_file import MAGIC
from inglenook.engines.ctranslate.folder import check_kind
from inglenook.engines.files.gguf_header import OPENING_BYTES, read_opening
from inglenook.engines.files.projectors import ProjectorFacts
from inglenook.library.conversion.files import (
    DESCRIPTION_FILES,
)
from inglenook.library.hub.client import Hub, RemoteFile
from inglenook.library.hub.references import local_names
from inglenook.library.hub.variants import Variant, projectors_for

_MAX_DESCRIPTION_BYTES = 100_000_000
LACKS_A_FILE = Phrase("errors", "{repo} has no file {name}. Check its page, or choose another.")


def check_kind_of(hub: Hub, variant: Variant) -> EngineName:
    """Other programs' files go by the same names as chatglm.cpp's and CTranslate2's."""
    if variant.file.lower().endswith(".gguf"):
        return "llama.cpp"
    start, repo = hub.read_start(variant.parts[0], 100), variant.parts[0].repo
    if variant.is_folder:
        check_kind(start, repo)
        if "tokenizer.json" not in variant.names:
            raise UserError(LACKS_A_FILE, repo=repo, name="tokenizer.json")
        return "ctranslate2"
    if not start.startswith(MAGIC):
        raise UserError(
            Phrase(
                "errors",
                "{repo} holds GGML files of an old llama.cpp, which nothing here can run. Look "
                "for a GGUF version of it.",
            ),
            repo=repo,
        )
    return "chatglm.cpp"


def projector_of(hub: Hub, variant: Variant, files: Mapping[str, RemoteFile]) -> RemoteFile | None:
    """Reads the file's first bytes, since some projectors are only for sound."""
    for file in projectors_for(variant, files)[:1]:
        if ProjectorFacts.of(read_opening(hub.read_start(file, OPENING_BYTES))):
            return file
    return None


def descriptions_in(files: Mapping[str, RemoteFile]) -> dict[str, RemoteFile]:
    """What a conversion reads whole, before it fetches any weights."""
    found = {local_names(name)[1]: files[name] for name in DESCRIPTION_FILES if name in files}
    if large := [name for name, file in found.items() if file.size > _MAX_DESCRIPTION_BYTES]:
        phrase = Phrase(
            "errors",
            "This repository's {file} is larger than {size}, the most that Inglenook reads. Look "
            "for a GGUF version of the model.",
        )
        raise UserError(phrase, file=large[0], size=byte_size(_MAX_DESCRIPTION_BYTES))
    return found
