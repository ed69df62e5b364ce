"""A model's pictures: the tokens of each at its detail, and the embeddings of their tiles.

The projector is loaded only for a picture that the store doesn't have.
"""

import hashlib
import io
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_size_t
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import llama_cpp
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from inglenook.core.files import chat_cache
from inglenook.core.messages import Image, Request
from inglenook.engines.files.fingerprints import fingerprint
from inglenook.engines.files.pictures import picture_bytes, unreadable
from inglenook.engines.files.projectors import check_projector, memory_for
from inglenook.engines.hardware.planning import Plan
from inglenook.engines.hardware.tuning import digest, file_identity
from inglenook.engines.llama.kv.pictures import picture_cells
from inglenook.engines.llama.load.model import Model
from inglenook.engines.llama.multimodal.encoding import Encoding
from inglenook.engines.llama.multimodal.projector import Chunks, Projector, Size
from inglenook.engines.llama.multimodal.store import PictureStore
from inglenook.engines.llama.multimodal.tiles import Encoded, Tile
from inglenook.engines.llama.native import ggml
from inglenook.engines.llama.native.context import Context

_VERSION = 1
# The most cells that a picture takes. Medium is Gemma 4's largest budget, and holds SmolVLM's.
_MOST_CELLS = {"low": 128, "medium": 1120, "high": 16_384}
# These enlarge every picture to one size, so shrinking it first would save nothing.
_ENLARGING = ("idefics3",)
_SHORTEST_SIDE = 32
_CUTS_KEPT = 3
_OPERATIONS_IN_A_LAYER = 7


class _Layout(NamedTuple):
    tokens: NDArray[np.int64]
    tiles: NDArray[np.int64]  # The start and the end of each, in `tokens`.
    # What the projector is given: the picture's width and height, and libmtmd's limit.
    given: NDArray[np.int64]
    is_causal: NDArray[np.bool_]


class Vision:
    def __init__(
        self, path: Path, model_path: Path, model: Model, context: Context, plan: Plan, threads: int
    ) -> None:
        self._facts = facts = check_projector(path)
        self._projector_key = digest(fingerprint(path), llama_cpp.__version__, _VERSION)
        self._micro_batch = context.micro_batch
        self._model_key = file_identity(model_path), self._micro_batch
        self._projector = cache(
            lambda limit: Projector(
                path, model, _gpu_with_room(plan, memory_for(facts.weight_bytes)), threads, limit
            )
        )
        self.store = PictureStore()
        self._operations = _OPERATIONS_IN_A_LAYER * max(1, facts.layers)
        self._under_way: tuple[Request, str, Encoding] | None = None
        self._cuts: dict[str, Chunks] = {}  # Of the last pictures that have tiles left to encode.

    def knows(self, request: Request) -> bool:
        """Whether the request's prompt can be built without the projector."""
        images = (image for message in request.messages for image in message.images)
        return all(self.store.get(request, self._layout_name(request, i)) for i in images)

    def tokens(self, request: Request, image: Image) -> list[int]:
        return list(self._layout(request, image).tokens.tolist())

    def tiles(self, request: Request, pictures: Sequence[tuple[int, Image]]) -> list[Tile]:
        """`pictures` has the index in the prompt at which each begins."""
        tiles = []
        for picture, (at, image) in enumerate(pictures):
            layout = self._layout(request, image)
            name = self._picture_name(image, layout.given.tolist())
            for number, (start, end) in enumerate(layout.tiles.tolist()):
                self.store.keep(request, f"{name}-{number}")
                advance = partial(self._advance, request, image, layout, name, number)
                tiles.append(Tile(at + start, at + end, picture, bool(layout.is_causal), advance))
        return tiles

    def forget_erased(self) -> bool:
        """Returns whether anything is left whose chat may yet be erased."""
        chat_id = self._under_way[0].chat_id if self._under_way else ""
        if chat_id and not chat_cache.has_folder(chat_id):
            self._abandon()
            self._cuts = {}
        return self.store.forget_erased()

    def _layout_name(self, request: Request, image: Image) -> str:
        detail = image.detail or request.settings["picture_detail"]
        return digest(self._projector_key, self._model_key, image.sha256, detail)

    def _picture_name(self, image: Image, given: Sequence[int]) -> str:
        """Details that give the projector the same pixels share their encoding."""
        return digest(self._projector_key, image.sha256, *given)

    def _layout(self, request: Request, image: Image) -> _Layout:
        if not (arrays := self.store.get(request, name := self._layout_name(request, image))):
            detail = image.detail or request.settings["picture_detail"]
            self.store.put(request, name, arrays := self._lay_out(replace(image, detail=detail)))
        return _Layout(*arrays)

    def _lay_out(self, image: Image) -> _Layout:
        most = _MOST_CELLS[image.detail]
        enlarges = self._facts.kind in _ENLARGING
        limit = most if enlarges and image.detail == "low" else 0
        projector = self._projector(limit)
        with _opened(image) as picture:
            size = picture.size
        if not projector.is_causal:
            most = min(most, self._micro_batch)
        if not enlarges:
            size = _shrunk(size, most, lambda size: projector.cut(size).cells)
        name, tokens, tiles = self._picture_name(image, [*size, limit]), list[int](), []
        for piece in projector.cut(size).pieces:
            if isinstance(piece, tuple):
                tiles.append((len(tokens), len(tokens) + piece[0]))
                tile_name = f"{name}-{len(tiles)}".encode()
                tokens += picture_cells(hashlib.sha256(tile_name).digest(), *piece)
            else:
                tokens += piece
        return _Layout(*map(np.array, (tokens, tiles, [*size, limit], projector.is_causal)))

    def _advance(
        self, request: Request, image: Image, layout: _Layout, picture: str, number: int
    ) -> Encoded | float:
        name, under_way = f"{picture}-{number}", self._under_way
        if under_way and (under_way[0].cache_scope, under_way[1]) == (request.cache_scope, name):
            encoding = under_way[2]
        elif arrays := self.store.get(request, name):
            return Encoded(*arrays)
        else:
            self._abandon()
            width, height, limit = layout.given.tolist()
            work = partial(self._encode, self._projector(limit), image, (width, height), picture)
            encoding = Encoding(partial(work, number))
        self._under_way = request, name, encoding
        if not encoding.advance():
            return min(0.99, encoding.operations / self._operations)
        self._under_way = None
        self.store.put(request, name, encoded := encoding.result())
        self._operations = encoding.operations
        return encoded

    def _encode(
        self,
        projector: Projector,
        image: Image,
        size: Size,
        picture: str,
        number: int,
        goes_on: Callable[[], bool],
    ) -> Encoded:
        """On the encoding's thread."""
        if not (chunks := (cuts := dict(self._cuts)).pop(picture, None)):
            with _opened(image) as opened:
                rgb = opened.convert("RGB").resize(size, PIL.Image.Resampling.LANCZOS).tobytes()
            chunks = projector.cut(size, rgb)
        if number < len(chunks.tiles) - 1:
            cuts[picture] = chunks
        self._cuts = dict(list(cuts.items())[-_CUTS_KEPT:])
        return projector.encode(chunks, number, goes_on)

    def _abandon(self) -> None:
        if self._under_way:
            self._under_way[2].abandon()
        self._under_way = None


@contextmanager
def _opened(image: Image) -> Iterator[PIL.Image.Image]:
    try:
        yield PIL.Image.open(io.BytesIO(picture_bytes(image)))
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError) as error:
        raise unreadable(image) from error


def _shrunk(size: Size, most: int, cells_at: Callable[[Size], int]) -> Size:
    """The largest size of this shape within `most` cells, or within the fewest that it can take."""

    def scaled(longest: int) -> Size:
        width, height = (max(1, round(side * longest / max(size))) for side in size)
        return width, height

    if cells_at(size) <= most:
        return size
    sides = range(min(_SHORTEST_SIDE, max(size)), max(size) + 1)
    most = max(most, cells_at(scaled(sides[0])))
    return scaled(sides[bisect_right(sides, most, key=lambda side: cells_at(scaled(side))) - 1])


def _gpu_with_room(plan: Plan, needed: int) -> int | None:
    for share in plan.shares:
        if share.device.kind != "rpc":
            device = ggml.device_named(share.device.name.encode())
            free, total = c_size_t(), c_size_t()
            ggml.device_memory(device, byref(free), byref(total))
            if free.value >= needed:
                return int(device)
    return None
