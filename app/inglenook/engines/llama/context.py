"""A llama.cpp context, and the record of which tokens its KV cache holds."""

import ctypes
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from threading import Event as Cancel
from typing import Any

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from inglenook.core.errors import CancelledError, ComputeError, SettingError, UserError
from inglenook.core.phrases import Phrase
from inglenook.core.setting_types import Values
from inglenook.engines.llama.add_ons import apply_add_ons
from inglenook.engines.llama.checkpoints import Checkpoints, get_state, set_state
from inglenook.engines.llama.model import OUT_OF_RESOURCES, Model
from inglenook.engines.llama.native_log import listening
from inglenook.engines.llama.parameters import context_parameters, is_recurrent
from inglenook.engines.llama.state_layout import transpose_values
from inglenook.engines.token_flow import shared_length

# Batches of different shapes round differently, which can change a sampled word. A repeatable
# answer therefore builds only on tokens that were read in whole blocks of this size.
REPEATABLE_BATCH = 64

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
_NO_CALLBACK = llama_cpp.ggml_abort_callback()
# It is first asked whether it wants to see a node, and then whether to go on.
_STOP_AT_THE_FIRST_NODE = llama_cpp.ggml_backend_sched_eval_callback(lambda _node, ask, _data: ask)
_CHECKPOINT_EVERY = 256
MAX_SEQUENCES = 8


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


@dataclass(frozen=True)
class Record:
    """What goes with a copy of the cache."""

    tokens: list[int]
    repeatable_length: int
    checkpoints: dict[int, bytearray]


class Context:
    def __init__(self, model: Model, size: int, settings: Values, *, hollow: bool = False) -> None:
        """A `hollow` one fills its cache without computing anything."""
        params = context_parameters(model.handle, settings, size, on_gpu=model.on_gpu)
        if hollow:
            params.cb_eval = _STOP_AT_THE_FIRST_NODE
        self.handle = handle = open_context(model.handle, params)
        self.batch = int(llama_cpp.llama_n_batch(handle))
        self.most_outputs = int(params.n_outputs_max)
        self.most_forks = min(MAX_SEQUENCES, int(params.n_seq_max) - 1)
        self.repeatable_batch = min(self.batch, REPEATABLE_BATCH)
        apply_add_ons(model.handle, handle, settings)
        self.size = size
        self.tokens: list[int] = []
        self._repeatable_length = 0
        self._memory = llama_cpp.llama_get_memory(handle)
        if not self._memory:
            raise UserError(NOT_FOR_CHAT)
        self._vocabulary_size = model.vocabulary_size
        self.recurrent = is_recurrent(model.handle)
        self._checkpoints = Checkpoints(handle)
        self._window = 0 if self.recurrent else llama_cpp.llama_model_n_swa(model.handle)
        # A copy of one sequence leaves out what has slid from the window; one of all doesn't.
        self._sequence = -1 if self._window else 0

    def fork(self, sequence: int) -> None:
        assert self._memory
        llama_cpp.llama_memory_seq_cp(self._memory, 0, sequence, -1, -1)

    def forget(self, sequence: int, start: int) -> None:
        assert self._memory
        llama_cpp.llama_memory_seq_rm(self._memory, sequence, start, -1)

    def decode_sequences(self, entries: Sequence[tuple[int, int, int, bool]]) -> None:
        """Each is a token, its position, its forked sequence, and whether its logits are wanted."""
        batch: Any = llama_cpp.llama_batch_init(len(entries), 0, 1)
        batch.n_tokens = len(entries)
        for row, entry in enumerate(entries):
            batch.token[row], batch.pos[row], batch.seq_id[row][0], batch.logits[row] = entry
            batch.n_seq_id[row] = 1
        status = llama_cpp.llama_decode(self.handle, batch)
        llama_cpp.llama_batch_free(batch)
        if status:
            raise ComputeError(COMPUTING_FAILED, status=status)

    def checkpoint(self, *, unless_within: int) -> None:
        if self.recurrent and len(self.tokens) - self._checkpoints.last_lasting >= unless_within:
            self._checkpoints.take(len(self.tokens), lasting=True)

    def close(self) -> None:
        llama_cpp.llama_free(self.handle)

    def logits(self, row: int = -1) -> NDArray[np.float32]:
        """For the token after that one of the last batch, until the next batch."""
        pointer = llama_cpp.llama_get_logits_ith(self.handle, row)
        if math.isnan(pointer[0]):
            # Every draw would be the same token, and the cells would spoil later answers too.
            assert self._memory
            self.truncate(0)
            llama_cpp.llama_memory_clear(self._memory, True)
            raise ComputeError(_NOT_NUMBERS)
        return np.ctypeslib.as_array(pointer, (self._vocabulary_size,))

    def use_threads(self, writing: int, reading: int) -> None:
        llama_cpp.llama_set_n_threads(self.handle, writing, reading)

    def record(self) -> Record:
        # A restored window puts its new tokens in other cells, which rounds differently.
        repeatable = 0 if self._window else self._repeatable_length
        return Record(self.tokens[:], repeatable, dict(self._checkpoints.states))

    def copy(self) -> bytearray:
        return get_state(self.handle, self._sequence)

    def copy_size(self) -> int:
        return int(llama_cpp.llama_state_seq_get_size(self.handle, self._sequence))

    def restore(self, record: Record, copy: bytearray) -> None:
        """If that fails, it is left empty."""
        self.truncate(0)
        if set_state(self.handle, copy, self._sequence):
            self.tokens, self._repeatable_length = record.tokens[:], record.repeatable_length
            self._checkpoints.replace(dict(record.checkpoints))
        else:
            self.truncate(0)

    def adopt(self, record: Record, copy: bytearray) -> None:
        """Restore one that was made with another setting of flash attention, or stay empty."""
        record = replace(record, repeatable_length=0)  # The two round differently.
        self.restore(record, copy)
        if not self.tokens and transpose_values(copy, caches=2 if self._window else 1):
            self.restore(record, copy)

    def rewind_for(self, prompt: Sequence[int], *, repeatable: bool) -> int:
        """Keep what the cache shares with `prompt`, and return how many tokens that is."""
        # The last token is always read again, because its logits start the answer.
        shared = shared_length(self.tokens, prompt[:-1])
        block = self.repeatable_batch if repeatable else 1
        if repeatable:
            shared = min(shared - shared % block, self._repeatable_length)
        if shared < len(self.tokens):
            self.truncate(shared, block)
        return len(self.tokens)

    def read(self, tokens: Sequence[int], cancel: Cancel, *, at_border: bool = False) -> None:
        """Append a batch of the prompt, giving up in the middle if cancelled."""
        if self.recurrent:
            far = len(self.tokens) - self._checkpoints.last_lasting >= _CHECKPOINT_EVERY
            self._checkpoints.take(len(self.tokens), lasting=at_border or far)
        # Called for every node of the graph, which is too costly to leave on while answering.
        callback = llama_cpp.ggml_abort_callback(lambda _data: cancel.is_set())
        llama_cpp.llama_set_abort_callback(self.handle, callback, None)
        try:
            extends_blocks = self._repeatable_length == len(self.tokens)
            self.append(tokens)
            if extends_blocks and len(tokens) == self.repeatable_batch:
                self._repeatable_length = len(self.tokens)
        finally:
            llama_cpp.llama_set_abort_callback(self.handle, _NO_CALLBACK, None)

    def try_out(self, tokens: Sequence[int]) -> None:
        """Append a batch with logits for every token, of which a tail may be truncated."""
        if self.recurrent:
            self._checkpoints.take(len(self.tokens), lasting=False)
        self.append(tokens, every_row=True)

    def append(self, tokens: Sequence[int], *, every_row: bool = False) -> None:
        ids = (llama_cpp.llama_token * len(tokens))(*tokens)
        batch = llama_cpp.llama_batch_get_one(ids, len(ids))
        if every_row:
            batch.logits = (ctypes.c_int8 * len(ids))(*[1] * len(ids))
        if (status := llama_cpp.llama_decode(self.handle, batch)) == 0:
            self.tokens += tokens
            return
        self.truncate(len(self.tokens))
        if status == _ABORTED:
            raise CancelledError
        raise ComputeError(COMPUTING_FAILED, status=status)

    def truncate(self, length: int, multiple: int = 1) -> None:
        """To `length` tokens, or as near below it as this kind of cache can go."""
        assert self._memory
        if self.recurrent:
            length = self._checkpoints.go_back(length, multiple)
        elif self._window and llama_cpp.llama_memory_seq_pos_min(self._memory, 0) > max(
            0, length - self._window
        ):
            length = 0  # What the window would show there has been overwritten.
        if not llama_cpp.llama_memory_seq_rm(self._memory, 0, length, -1):
            llama_cpp.llama_memory_clear(self._memory, True)
            self._checkpoints.replace({})
            length = 0
        del self.tokens[length:]
        whole_blocks = length - length % self.repeatable_batch
        self._repeatable_length = min(self._repeatable_length, whole_blocks)
