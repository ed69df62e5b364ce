"""Talks to Hugging Face, and words its failures."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from huggingface_hub import HfApi, RepoFile, constants, errors, get_session, hf_hub_url
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status, httpx

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase
from inglenook.library.references import Reference

_TIMEOUT = httpx.Timeout(60, connect=15)

constants.HF_HUB_DISABLE_TELEMETRY = True


@dataclass(frozen=True)
class RemoteFile:
    """Large files have a SHA-256. Small ones have only their Git blob id."""

    repo: str
    commit: str
    path: str
    size: int
    sha256: str | None
    blob_id: str


def list_files(reference: Reference) -> dict[str, RemoteFile]:
    """The repository's files at one commit, so that they belong together."""
    get_session().timeout = _TIMEOUT
    api, repo = HfApi(), reference.repo
    with explain_hub_errors(repo):
        info = api.model_info(repo, revision=reference.revision, timeout=_TIMEOUT.read)
        commit = info.sha or reference.revision or "main"
        return {
            item.path: RemoteFile(
                repo,
                commit,
                item.path,
                item.size,
                item.lfs.sha256 if item.lfs else None,
                item.blob_id,
            )
            for item in api.list_repo_tree(repo, revision=commit, recursive=True)
            if isinstance(item, RepoFile)
        }


@contextmanager
def open_file(file: RemoteFile, offset: int) -> Iterator[tuple[int, Iterator[bytes]]]:
    """Ask for the bytes from `offset` on. Yields where they really start, and the bytes."""
    headers = build_hf_headers() | {"Accept-Encoding": "identity"}
    if offset:
        headers["Range"] = f"bytes={offset}-"
    url = hf_hub_url(file.repo, file.path, revision=file.commit)
    with get_session().stream("GET", url, headers=headers, timeout=_TIMEOUT) as response:
        hf_raise_for_status(response)
        yield (offset if response.status_code == 206 else 0), response.iter_bytes()


@contextmanager
def explain_hub_errors(repo: str) -> Iterator[None]:
    try:
        yield
    except errors.HfHubHTTPError as error:
        raise UserError(_refusal(error), repo=repo, status=error.response.status_code) from error
    except errors.OfflineModeIsEnabled as error:
        raise UserError(
            Phrase("errors", "HF_HUB_OFFLINE forbids downloads. Unset it and try again.")
        ) from error
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        # A ValueError is a reply that isn't JSON, such as a hotel network's login page.
        raise UserError(
            Phrase(
                "errors",
                "Can't reach {hub} ({reason}). Check your network connection or proxy and try "
                "again; what was downloaded so far is kept.",
            ),
            hub=constants.ENDPOINT,
            reason=str(error).rstrip(".") or type(error).__name__,
        ) from error


def _refusal(error: errors.HfHubHTTPError) -> Phrase:
    status = error.response.status_code
    if isinstance(error, errors.GatedRepoError):
        return Phrase(
            "errors",
            "{repo} is gated. Accept its terms on huggingface.co, set HF_TOKEN to your access "
            "token, and try again.",
        )
    if status in (401, 404):
        return Phrase(
            "errors",
            "{repo} was not found on the hub, or it is private. Check the name; for a private "
            "repository, set HF_TOKEN to your access token.",
        )
    if status == 429 or status >= 500:
        return Phrase("errors", "The hub is busy or down (HTTP {status}). Try again in a while.")
    return Phrase(
        "errors",
        "The hub refused access to {repo} (HTTP {status}). Choose another model, or check your "
        "HF_TOKEN and whether your network blocks it.",
    )
