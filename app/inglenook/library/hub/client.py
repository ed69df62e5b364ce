"""Talks to Hugging Face or its mirror, and turns their failures into messages."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TypeVar

from huggingface_hub import (
    HfApi,
    ModelInfo,
    RepoFile,
    constants,
    errors,
    get_session,
    hf_hub_url,
    set_client_factory,
)
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status, httpx

from inglenook.core.errors import HubUnreachableError, TokenNeededError, UserError
from inglenook.core.network.hosts import without_password
from inglenook.core.phrases import Phrase
from inglenook.library.hub.references import hub_address, mirror_address
from inglenook.library.hub.tokens import TokenAuth, is_hugging_face, password_in, tokens_for
from inglenook.library.hub.transport import DOWNLOAD, HubTransport, unless_stalled, with_deadline

T = TypeVar("T")

# After a laptop's sleep a connection is silently dead. This is how long noticing that takes.
_SILENCE_S = constants.HF_HUB_DOWNLOAD_TIMEOUT if "HF_HUB_DOWNLOAD_TIMEOUT" in os.environ else 30
_HEADERS_S = 3 * _SILENCE_S
_LISTING_S = min(90, _HEADERS_S)


class RevisionGoneError(UserError):
    """The repository is there, but not that commit or branch."""


@dataclass(frozen=True)
class RemoteFile:
    """Large files have a SHA-256. Small ones have only their Git blob id."""

    repo: str
    commit: str
    path: str
    size: int
    sha256: str | None
    blob_id: str

    @property
    def digest(self) -> str:
        return self.sha256 or self.blob_id


@dataclass(frozen=True)
class Repository:
    """At one commit, so that its files belong together."""

    name: str
    commit: str
    files: dict[str, RemoteFile]
    info: ModelInfo

    @property
    def architecture(self) -> str:
        """The hub reads one of the GGUF files, which may be the image projector."""
        name = (self.info.gguf or {}).get("architecture")
        return name if isinstance(name, str) and name != "clip" else ""


class Hub:
    """One at a time in a process, since huggingface_hub has one client."""

    def __init__(self, *, mirror: bool = False, anonymous: bool = False) -> None:
        # Otherwise the library makes a request of its own, and tells the hub which tools run here.
        constants.HF_HUB_DISABLE_TELEMETRY = True
        address = mirror_address() if mirror else hub_address()
        self.endpoint = without_password(address)  # The library writes addresses to the log.
        self.is_hugging_face = is_hugging_face(self.endpoint)
        self.api = HfApi(self.endpoint, token=False)
        self._mirror = mirror
        self._transport = HubTransport(_SILENCE_S)
        self._sign_with([""])  # Renewing an expired login takes a client too.
        if password := password_in(address):
            self._sign_with(password)
        elif not (mirror or anonymous):
            self._sign_with(tokens_for(self.endpoint))

    def pinned_repository(self, name: str, commit: str | None) -> Repository:
        """For files known by their hash, at a commit. A caching mirror may hold only main."""
        try:
            return self.repository(name, commit)
        except UserError as error:
            if (
                not isinstance(error, RevisionGoneError)
                and error.phrase.values.get("status") != 404
            ):
                raise
        return self.repository(name)

    def repository(self, name: str, revision: str | None = None) -> Repository:
        return self.ask(name, lambda: self._list(name, revision))

    def ask(self, repo: str, question: Callable[[], T]) -> T:
        """For calls of `api`, which get a deadline and a size."""
        self._transport.listed_bytes = 0
        with self.explain_errors(repo):
            try:
                return with_deadline(_LISTING_S, question)
            except (AttributeError, LookupError, TypeError, OverflowError, RecursionError) as error:
                raise ValueError("its listing is malformed") from error

    @contextmanager
    def open_file(
        self, file: RemoteFile, offset: int, length: int | None = None
    ) -> Iterator[tuple[int, Iterator[bytes]]]:
        """Ask for the bytes from `offset` on. Yields where they really start, and the bytes."""
        headers = build_hf_headers(token=False) | {
            "Accept-Encoding": "identity",
            "Range": f"bytes={offset}-{offset + length - 1 if length else ''}",
        }
        url = hf_hub_url(file.repo, file.path, revision=file.commit, endpoint=self.endpoint)
        client = get_session()
        request = client.build_request("GET", url, headers=headers, extensions={DOWNLOAD: True})
        # httpx drops the token when it is redirected to another host, such as a download server.
        with closing(
            with_deadline(_HEADERS_S, lambda: client.send(request, stream=True))
        ) as response:
            hf_raise_for_status(response)
            stated = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
            start = (int(stated[1]) if stated else offset) if response.status_code == 206 else 0
            yield start, unless_stalled(response, _SILENCE_S)

    def read_start(self, file: RemoteFile, length: int) -> bytes:
        data = bytearray()
        if not (length := min(length, file.size)):
            return b""
        with self.explain_errors(file.repo), self.open_file(file, 0, length) as (_, chunks):
            while len(data) < length and (chunk := next(chunks, b"")):
                data += chunk
        return bytes(data[:length])

    @contextmanager
    def explain_errors(self, repo: str) -> Iterator[None]:
        try:
            yield
        except errors.HfHubHTTPError as error:
            kind, phrase = self._refusal(error)
            raise kind(phrase, repo=repo, status=error.response.status_code) from error
        except errors.OfflineModeIsEnabled as error:
            raise UserError(
                Phrase("errors", "HF_HUB_OFFLINE forbids downloads. Unset it and try again.")
            ) from error
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            # A ValueError is a reply that isn't JSON, such as a hotel network's login page.
            raise HubUnreachableError(
                Phrase(
                    "errors",
                    "Can't reach {hub} ({reason}). Check your network connection or proxy and try "
                    "again; what was downloaded so far is kept.",
                ),
                hub=self.endpoint,
                reason=str(error).rstrip(".")[:200] or type(error).__name__,
            ) from error

    def _refusal(self, error: errors.HfHubHTTPError) -> tuple[type[UserError], Phrase]:
        if isinstance(error, errors.GatedRepoError) and not (self._mirror or self.is_hugging_face):
            return TokenNeededError, Phrase(
                "errors",
                "{repo} is gated, and your token for huggingface.co is never sent to {hub}. Unset "
                "HF_ENDPOINT, or enter a token for that address in the window.",
            ).fill(hub=self.endpoint)
        return _refusal(error, self._mirror)

    def _sign_with(self, tokens: list[str]) -> None:
        set_client_factory(
            lambda: httpx.Client(
                auth=TokenAuth(self.endpoint, tokens) if any(tokens) else None,
                transport=self._transport,
                follow_redirects=True,
            )
        )

    def _list(self, name: str, revision: str | None) -> Repository:
        info = self.api.model_info(name, revision=revision)
        commit = info.sha or revision or "main"
        files = {
            item.path: RemoteFile(
                name,
                commit,
                item.path,
                int(item.size),
                str(item.lfs.sha256) if item.lfs else None,
                str(item.blob_id),
            )
            for item in self.api.list_repo_tree(name, revision=commit, recursive=True)
            if isinstance(item, RepoFile)
        }
        return Repository(name, commit, files, info)


def _refusal(error: errors.HfHubHTTPError, mirror: bool) -> tuple[type[UserError], Phrase]:
    status = error.response.status_code
    if isinstance(error, errors.GatedRepoError) and mirror:
        return UserError, Phrase(
            "errors",
            "{repo} is gated, and your access token is never sent to a mirror. Turn the mirror "
            "off, or choose an open copy of the model.",
        )
    if isinstance(error, errors.GatedRepoError):
        return TokenNeededError, Phrase(
            "errors",
            "{repo} is gated: its publisher asks you to accept its terms on huggingface.co. Do "
            "that, then give Inglenook an access token from your account there, in the window or "
            "as HF_TOKEN.",
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return RevisionGoneError, Phrase(
            "errors", "{repo} no longer has that revision. Leave it out to get the latest."
        )
    if status == 402:
        return UserError, Phrase(
            "errors", "Your download allowance is used up. See your account on huggingface.co."
        )
    if status in (401, 404):
        return UserError, Phrase(
            "errors",
            "{repo} was not found on the hub, or it is private. Check the name; a private "
            "repository needs your access token, given in the window or as HF_TOKEN.",
        )
    if status == 429 or status >= 500:
        return HubUnreachableError, Phrase(
            "errors", "The hub is busy or down (HTTP {status}). Try again in a while."
        )
    return UserError, Phrase(
        "errors",
        "The hub refused access to {repo} (HTTP {status}). Your network may block it, or it may "
        "need an access token. Choose another model.",
    )
