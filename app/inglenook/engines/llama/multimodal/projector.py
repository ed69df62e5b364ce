"""A projector in libmtmd: it cuts a picture into tiles, and encodes each as embeddings."""

import ctypes
import os
import re
import weakref
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any

import llama_cpp
import numpy as np
from llama_cpp import mtmd_cpp
from numpy.typing import NDArray

from inglenook.core.errors import (
    CancelledError,
    ComputeError,
    MessageRefusedError,
    UnknownArchitectureError,
)
from inglenook.core.phrases import Phrase
from inglenook.engines.files.projectors import misfit
from inglenook.engines.llama.load.model import OUT_OF_RESOURCES, UNKNOWN_KIND, Model
from inglenook.engines.llama.multimodal.tiles import Encoded
from inglenook.engines.llama.native import ggml, log

Size = tuple[int, int]

# The graph is interrupted after these, which take nearly all its time.
_LONG_OPERATIONS = (b"MUL_MAT", b"FLASH_ATTN_EXT")
_FAILED = Phrase(
    "errors",
    "The picture could not be encoded ({reason}). Choose a lower detail, or close other apps to "
    "free memory.",
)
_mtmd: Any = mtmd_cpp


class Chunks:
    """A picture as libmtmd has cut it. A piece is some tokens, or a tile's cells and positions."""

    def __init__(self) -> None:
        self.handle = _mtmd.mtmd_input_chunks_init()
        weakref.finalize(self, _mtmd.mtmd_input_chunks_free, self.handle).atexit = False

    @property
    def pieces(self) -> list[list[int] | Size]:
        return [_counts(chunk) if _is_tile(chunk) else _tokens(chunk) for chunk in self._all()]

    @property
    def tiles(self) -> list[Any]:
        return list(filter(_is_tile, self._all()))

    @property
    def cells(self) -> int:
        return sum(_counts(tile)[0] for tile in self.tiles)

    def _all(self) -> list[Any]:
        count = _mtmd.mtmd_input_chunks_size(self.handle)
        return [_mtmd.mtmd_input_chunks_get(self.handle, number) for number in range(count)]


class Projector:
    """Held until the process ends. `cut` may be called while another thread encodes."""

    def __init__(
        self, path: Path, model: Model, device: int | None, threads: int, limit: int
    ) -> None:
        """`limit` is libmtmd's own bound on a picture's tokens, or 0 for the model's."""
        _mtmd.mtmd_helper_log_set(log.callback, None)
        params = _mtmd.mtmd_context_params_default()
        params.use_gpu, params.device, params.n_threads = bool(device), device, threads
        params.print_timings = params.warmup = False
        params.image_max_tokens = limit or -1
        params.cb_eval = self._callback = llama_cpp.ggml_backend_sched_eval_callback(self._on_node)
        with log.listening() as errors:
            self._handle = _mtmd.mtmd_init_from_file(os.fsencode(path), model.handle, params)
        if not self._handle:
            reason = errors[-1].rpartition("error: ")[2].partition("\n")[0] if errors else "?"
            if OUT_OF_RESOURCES.search(reason.replace(str(path), "")):
                raise ComputeError(_FAILED, reason=reason)
            if re.search("unknown (vision )?projector type", reason):
                raise UnknownArchitectureError(UNKNOWN_KIND, path=path, reason=reason[:200])
            raise misfit(path, reason[:200])
        self.is_causal = not _mtmd.mtmd_decode_use_non_causal(self._handle, None)
        self._uses_mrope = bool(_mtmd.mtmd_decode_use_mrope(self._handle))
        self._width = int(llama_cpp.llama_model_n_embd_inp(model.handle))
        self._path, self._lock = path, Lock()
        self._goes_on: Callable[[], bool] = lambda: True

    def cut(self, size: Size, rgb: bytes | None = None) -> Chunks:
        """Without pixels it only counts, which is quick."""
        pixels = rgb and ctypes.cast(ctypes.c_char_p(rgb), ctypes.POINTER(ctypes.c_uint8))
        bitmap, chunks = _mtmd.mtmd_bitmap_init(*size, pixels), Chunks()
        marker = _mtmd.mtmd_default_marker()
        text = _mtmd.mtmd_input_text(marker, len(marker), False, True)
        bitmaps = (_mtmd.mtmd_bitmap_p_ctypes * 1)(bitmap)
        status = _mtmd.mtmd_tokenize(self._handle, chunks.handle, ctypes.byref(text), bitmaps, 1)
        _mtmd.mtmd_bitmap_free(bitmap)
        if status or not chunks.cells:
            phrase = Phrase(
                "errors", "This model can't take a picture of {width} × {height} pixels. Crop it."
            )
            raise MessageRefusedError(phrase, width=size[0], height=size[1])
        if any(isinstance(piece, list) and min(piece) < 0 for piece in chunks.pieces):
            raise misfit(self._path, Phrase("errors", "it lacks the tokens that mark a picture"))
        return chunks

    def encode(self, chunks: Chunks, number: int, goes_on: Callable[[], bool]) -> Encoded:
        """`goes_on` is asked after each long operation, and may block."""
        tile = chunks.tiles[number]
        with self._lock, log.listening() as errors:
            self._goes_on = goes_on
            if _mtmd.mtmd_encode_chunk(self._handle, tile):
                raise ComputeError(_FAILED, reason=errors[-1] if errors else "?")
            if not goes_on():  # An interrupted graph counts as a success.
                raise CancelledError
            output = _mtmd.mtmd_get_output_embd(self._handle)
            rows = np.ctypeslib.as_array(output, (_counts(tile)[0], self._width)).copy()
        if not np.isfinite(rows).all():
            raise ComputeError(_FAILED, reason="NaN")
        offsets = self._positions(tile, 0)
        return Encoded(rows, offsets, self._positions(tile, 1) - offsets)

    def _positions(self, tile: Any, start: int) -> NDArray[np.int32]:
        places = (_mtmd.mtmd_decoder_pos * _counts(tile)[0])()
        image = _mtmd.mtmd_input_chunk_get_tokens_image(tile)
        _mtmd.mtmd_helper_image_get_decoder_pos(image, start, places)
        sections = [0, 2, 1, 3] if self._uses_mrope else [0]  # Time, y, x and z.
        return np.frombuffer(places, np.int32).reshape(-1, 4).T[sections]

    def _on_node(self, node: int, is_asking: bool, _data: object) -> bool:
        """ggml first asks whether to stop at a node, and once it has, whether to go on."""
        return ggml.operation_of(node) in _LONG_OPERATIONS if is_asking else self._goes_on()


def _is_tile(chunk: Any) -> bool:
    return bool(_mtmd.mtmd_input_chunk_get_type(chunk) == _mtmd.MTMD_INPUT_CHUNK_TYPE_IMAGE)


def _counts(tile: Any) -> Size:
    return _mtmd.mtmd_input_chunk_get_n_tokens(tile), _mtmd.mtmd_input_chunk_get_n_pos(tile)


def _tokens(chunk: Any) -> list[int]:
    count = ctypes.c_size_t()
    return list(_mtmd.mtmd_input_chunk_get_tokens_text(chunk, ctypes.byref(count))[: count.value])
