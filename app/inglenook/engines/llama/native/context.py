"""A llama.cpp context: decodes batches, and copies the state of its sequences."""

import ctypes
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from inglenook.core.errors import CancelledError, ComputeError, SettingError, UserError
from inglenook.core.phrases import Phrase
from inglenook.core.settings.resolved import ModelSettings
from inglenook.engines.llama.load.add_ons import apply_add_ons
from inglenook.engines.llama.load.model import OUT_OF_RESOURCES, Model
from inglenook.engines.llama.load.parameters import context_parameters, is_recurrent, takes_slots
from inglenook.engines.llama.native import thread_pools
from inglenook.engines.llama.native.log import listening

# Batches of different shapes round differently, which can change a sampled word. A repeatable
# answer therefore builds only on tokens that were prefilled alone, in whole batches of this size.
REPEATABLE_BATCH = 64
# LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY: just the recurrent state and the sliding window.
PARTIAL = 1

NOT_FOR_CHAT = Phrase("errors", "This is an embedding model, which can't chat. Choose another.")
COMPUTING_FAILED = Phrase(
    "errors",
    "The model failed while computing (code {status}). Try again; if it comes back, "
    "lower the context length or choose a smaller model.",
)
_NOT_NUMBERS = Phrase(
    "errors",
    "The model's numbers overflowed, so it would write only nonsense. Try again; if it comes back, "
    "change flash attention under “GPU and memory”, or get another copy of the model.",
)
_ABORTED = 2
_CELL_PADDING = 256
_NO_CALLBACK = llama_cpp.ggml_abort_callback()
# llama.cpp first asks whether the callback wants a node (yes), and then whether to continue (no).
_STOP_AT_THE_FIRST_NODE = llama_cpp.ggml_backend_sched_eval_callback(lambda _node, ask, _data: ask)


def open_context(model: llama_cpp.llama_model_p, params: Any) -> llama_cpp.llama_context_p:
    with listening() as errors:
        handle = llama_cpp.llama_init_from_model(model, params)
    if handle:
        return llama_cpp.llama_context_p(handle)
    reason = errors[-1].partition(": ")[2] if errors else "?"
    if not OUT_OF_RESOURCES.search(reason):
        raise SettingError(
            Phrase(
                "errors",
                "This model can't run with these load settings ({reason}). Reset the cache "
                "types, flash attention and the split mode.",
            ),
            reason=reason,
        )
    raise ComputeError(
        Phrase(
            "errors",
            "A context of {size} tokens could not be set up ({reason}). "
            "Lower the context length, or close other apps to free memory.",
        ),
        size=params.n_ctx,
        reason=reason,
    )


class Embeddings(NamedTuple):
    """A row for each of a picture's cells, and its position in each of RoPE's sections."""

    rows: NDArray[np.float32]
    positions: NDArray[np.int32]
    is_causal: bool


class Span(NamedTuple):
    """One sequence's tokens in a batch. The last `outputs` of them get logits.

    A span with `embeddings` in the tokens' place has the batch to itself.
    """

    sequence: int
    position: int
    tokens: Sequence[int]
    outputs: int
    embeddings: Embeddings | None = None


class Context:
    def __init__(
        self,
        model: Model,
        size: int,
        settings: ModelSettings,
        slots: int = 1,
        *,
        skip_compute: bool = False,
    ) -> None:
        """With `skip_compute`, decoding allocates KV cells without computing them."""
        params = context_parameters(model.handle, settings, size, slots, on_gpu=model.on_gpu)
        if skip_compute:
            params.cb_eval = _STOP_AT_THE_FIRST_NODE
        self.handle = handle = open_context(model.handle, params)
        apply_add_ons(model, handle, settings)
        if not (memory := llama_cpp.llama_get_memory(handle)):
            raise UserError(NOT_FOR_CHAT)
        self.memory, self.size = memory, size
        self.batch = int(llama_cpp.llama_n_batch(handle))
        self.micro_batch = int(llama_cpp.llama_n_ubatch(handle))
        self.most_outputs = min(self.batch, int(params.n_outputs_max))
        # Where each batch copies the weights to a GPU, a small one takes as long as a full one.
        self.repeatable_batch = min(
            self.batch, self.batch if model.streams_weights else REPEATABLE_BATCH
        )
        self.recurrent = is_recurrent(model.handle)
        self.window = int(llama_cpp.llama_model_n_swa(model.handle))
        self.transposes_values = settings["flash_attention"] == "off"
        # Without a recurrent state, a sequence can be cut wherever its window still has the cells.
        self.plain_window = 0 if self.recurrent else self.window
        self.checkpointed = self.recurrent or bool(self.window)
        sequences, attends = params.n_seq_max, not llama_cpp.llama_model_is_recurrent(model.handle)
        fewest = min(size, self.window * sequences + llama_cpp.llama_n_ubatch(handle))
        self.window_cells = int(fewest + -fewest % _CELL_PADDING)
        # Its number is `slots`. Only a recurrent state needs llama.cpp to know of it.
        self.has_spare_sequence = (
            attends and takes_slots(model.handle) and (sequences > 1 or not self.recurrent)
        )
        self.slots = int(sequences) - (self.has_spare_sequence and self.recurrent)
        self.empty_state = self.get_partial_state(0) if self.checkpointed else bytearray()
        # Without attention, a slot's tokens take no room from the others.
        self.cells = size * (1 if attends else self.slots)
        self._vocabulary_size = model.vocabulary_size
        self._batch = Batch(self.batch, self.slots)
        self.use_threads(params.n_threads, params.n_threads_batch)
        if model.on_gpu and not skip_compute:
            self._warm_up()

    def close(self) -> None:
        llama_cpp.llama_free(self.handle)

    def _warm_up(self) -> None:
        """Decodes two tokens and forgets them, as llama.cpp's own programs do after loading.

        Without that, a mixture of experts crashes Mesa's driver at the first token of an answer.
        """
        self.decode([Span(0, 0, [0] * min(2, self.batch), 1)], None)
        self.synchronize()
        llama_cpp.llama_memory_clear(self.memory, True)

    def use_threads(self, decoding: int, prefill: int) -> None:
        self.threads = decoding, prefill
        llama_cpp.llama_set_n_threads(self.handle, decoding, prefill)
        if sys.platform == "win32":
            thread_pools.attach(self.handle, decoding, prefill)

    @contextmanager
    def fewer_threads(self, most: int) -> Iterator[None]:
        llama_cpp.llama_set_n_threads(self.handle, *(min(count, most) for count in self.threads))
        try:
            yield
        finally:
            llama_cpp.llama_set_n_threads(self.handle, *self.threads)

    def decode(self, spans: Sequence[Span], should_abort: Callable[[], bool] | None) -> None:
        """`should_abort` is called at every node of the graph, too often for single tokens."""
        if should_abort:
            callback = llama_cpp.ggml_abort_callback(lambda _data: should_abort())
            llama_cpp.llama_set_abort_callback(self.handle, callback, None)
        if embeddings := spans[0].embeddings:
            status = self._decode_embeddings(spans[0].sequence, embeddings)
        else:
            status = llama_cpp.llama_decode(self.handle, self._batch.filled(spans))
        if should_abort:
            llama_cpp.llama_set_abort_callback(self.handle, _NO_CALLBACK, None)
        if status == _ABORTED:
            raise CancelledError
        if status:
            raise ComputeError(COMPUTING_FAILED, status=status)

    def _decode_embeddings(self, sequence: int, embeddings: Embeddings) -> int:
        rows, positions = map(np.ascontiguousarray, embeddings[:2])
        blank = self._batch.filled([Span(sequence, 0, [0] * len(rows), 0)])
        batch: Any = llama_cpp.llama_batch.from_buffer_copy(blank)
        batch.token, batch.embd = None, rows.ctypes.data_as(type(batch.embd))
        batch.pos = positions.ctypes.data_as(type(batch.pos))
        llama_cpp.llama_set_causal_attn(self.handle, embeddings.is_causal)
        status = llama_cpp.llama_decode(self.handle, batch)
        llama_cpp.llama_set_causal_attn(self.handle, True)
        return int(status)

    def synchronize(self) -> None:
        """Waits for the GPU, since `decode` only queues its work."""
        llama_cpp.llama_synchronize(self.handle)

    def logits(self, row: int = -1) -> NDArray[np.float32]:
        """The logits at one position of the last batch. They are valid until the next batch."""
        pointer = llama_cpp.llama_get_logits_ith(self.handle, row)
        if math.isnan(pointer[0]):
            raise ComputeError(_NOT_NUMBERS)
        return np.ctypeslib.as_array(pointer, (self._vocabulary_size,))

    def state_size(self, sequence: int, part: int = 0) -> int:
        return int(llama_cpp.llama_state_seq_get_size_ext(self.handle, sequence, part))

    def get_state(self, sequence: int, size: int, part: int = 0) -> bytearray:
        view = (ctypes.c_uint8 * size).from_buffer(state := bytearray(size))
        llama_cpp.llama_state_seq_get_data_ext(self.handle, view, size, sequence, part)
        return state

    def get_partial_state(self, sequence: int) -> bytearray:
        return self.get_state(sequence, self.state_size(sequence, PARTIAL), PARTIAL)

    def set_state(self, sequence: int, state: bytearray, part: int = 0) -> bool:
        view = (ctypes.c_uint8 * len(state)).from_buffer(state)
        done = llama_cpp.llama_state_seq_set_data_ext(self.handle, view, len(state), sequence, part)
        return bool(done)


class Batch:
    """A llama_batch over arrays, which are filled by the slice."""

    def __init__(self, size: int, sequences: int) -> None:
        self._counting = np.arange(max(size, sequences), dtype=np.int32)
        self._tokens, self._positions = np.zeros(size, np.int32), np.zeros(size, np.int32)
        self._ones, self._outputs = np.ones(size, np.int32), np.zeros(size, np.int8)
        # For each token, the address of its sequence's number in `_counting`.
        self._sequences = np.zeros(size, np.uintp)
        self._address = self._counting.ctypes.data
        self._native: Any = llama_cpp.llama_batch()
        arrays: dict[str, NDArray[Any]] = {
            "token": self._tokens,
            "pos": self._positions,
            "n_seq_id": self._ones,
            "seq_id": self._sequences,
            "logits": self._outputs,
        }
        for name, array in arrays.items():
            setattr(self._native, name, array.ctypes.data_as(type(getattr(self._native, name))))

    def filled(self, spans: Sequence[Span]) -> Any:
        end = 0
        for sequence, position, tokens, outputs, _ in spans:
            start, end = end, end + len(tokens)
            self._tokens[start:end] = tokens
            self._positions[start:end] = self._counting[: len(tokens)] + position
            self._sequences[start:end] = self._address + sequence * self._counting.itemsize
            self._outputs[start : end - outputs], self._outputs[end - outputs : end] = 0, 1
        self._native.n_tokens = end
        return self._native
