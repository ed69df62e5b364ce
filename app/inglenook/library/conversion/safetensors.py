"""Reads safetensors files piece by piece. The safetensors package has no bf16 for numpy."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inglenook.core.errors import MALFORMED, UserError
from inglenook.core.phrases import Phrase

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_MAX_HEADER_BYTES = 100_000_000
_SLAB_WEIGHTS = 2**20


@dataclass(frozen=True)
class StoredTensor:
    path: Path
    offset: int
    kind: str
    shape: tuple[int, ...]

    def from_row(self, first: int) -> "StoredTensor":
        skipped = first * math.prod(self.shape[1:]) * np.dtype(_STORED_AS[self.kind]).itemsize
        shape = self.shape[0] - first, *self.shape[1:]
        return StoredTensor(self.path, self.offset + skipped, self.kind, shape)

    def read(self, rows_together: int = 1) -> Iterator[NDArray[np.float32]]:
        """In slabs of whole rows, so that memory doesn't grow with the tensor."""
        rows, *rest = self.shape
        width = math.prod(rest)
        step = max(1, _SLAB_WEIGHTS // (width * rows_together)) * rows_together
        with self.path.open("rb") as file:
            file.seek(self.offset)
            for row in range(0, rows, step):
                data = np.fromfile(file, _STORED_AS[self.kind], min(step, rows - row) * width)
                if self.kind == "BF16":  # The upper half of a float32.
                    data = np.left_shift(data, 16, dtype=np.uint32).view(np.float32)
                yield data.astype(np.float32, copy=False).reshape(-1, *rest)


@dataclass(frozen=True)
class PlannedTensor:
    name: str
    shape: tuple[int, ...]
    read: Callable[[], Iterator[NDArray[np.float32]]]
    needs_full_precision: bool = False


def list_tensors(path: Path) -> dict[str, StoredTensor]:
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        header = file.read(min(length, _MAX_HEADER_BYTES))
    tensors = {}
    try:
        for name, entry in json.loads(header).items():
            if name == "__metadata__" or name.endswith(("position_ids", "token_type_ids")):
                continue
            if (kind := entry["dtype"]) not in _STORED_AS:
                raise UserError(
                    Phrase(
                        "errors",
                        "These weights are stored as {kind}, which can't be converted. Use the "
                        "model's original weights, or a GGUF version.",
                    ),
                    kind=kind,
                )
            start, end = entry["data_offsets"]
            size = math.prod(entry["shape"]) * np.dtype(_STORED_AS[kind]).itemsize
            if start < 0 or end - start != size or 8 + length + end > path.stat().st_size:
                raise ValueError
            tensors[name] = StoredTensor(path, 8 + length + start, kind, tuple(entry["shape"]))
    except MALFORMED:
        raise UserError(
            Phrase("errors", "{path} is damaged or truncated. Download it again."), path=path
        ) from None
    return tensors
