"""A llama.cpp context, and the record of which tokens its KV cache holds."""

from collections.abc import Sequence
from threading import Event as Cancel

import llama_cpp

from inglenook.core.errors import CancelledError, UserError
from inglenook.core.phrases import Phrase
from inglenook.engines.llama.model import Model
from inglenook.engines.llama.native_log import listening

# Progress is reported between batches. Small ones cost a CPU nothing; a GPU needs large ones.
_CPU_BATCH, _GPU_BATCH = 128, 512
# Batches of different shapes round differently, which can change a sampled word. A repeatable
# answer therefore builds only on tokens that were read in whole blocks of this size.
REPEATABLE_BATCH = 64

_ABORTED = 2
_NO_CALLBACK = llama_cpp.ggml_abort_callback()


class Context:
    def __init__(self, model: Model, size: int, threads: int) -> None:
        params = llama_cpp.llama_context_default_params()
        params.n_ctx = size
        self.batch = _GPU_BATCH if model.gpu_layers else _CPU_BATCH
        params.n_batch = params.n_ubatch = self.batch
        params.n_threads = params.n_threads_batch = threads
        params.swa_full = True  # Or a sliding-window cache couldn't go back to a prefix.
        params.no_perf = True
        with listening() as errors:
            handle = llama_cpp.llama_init_from_model(model.handle, params)
        if not handle:
            raise UserError(
                Phrase(
                    "errors",
                    "A context of {size} tokens could not be set up ({reason}). "
                    "Lower the context length, or close other apps to free memory.",
                ),
                size=size,
                reason=errors[-1] if errors else "?",
            )
        self.handle = handle
        self.size = size
        self.tokens: list[int] = []
        self._repeatable_length = 0
        self._memory = llama_cpp.llama_get_memory(handle)
        if not self._memory:
            raise UserError(
                Phrase("errors", "This is an embedding model, which can't chat. Choose another.")
            )

    def rewind_for(self, prompt: Sequence[int], *, repeatable: bool) -> int:
        """Keep what the cache shares with `prompt`, and return how many tokens that is."""
        # The last token is always read again, because its logits start the answer.
        limit = min(len(self.tokens), len(prompt) - 1)
        shared = next((at for at in range(limit) if self.tokens[at] != prompt[at]), limit)
        if repeatable:
            shared = min(shared - shared % REPEATABLE_BATCH, self._repeatable_length)
        if shared < len(self.tokens):
            self._truncate(shared)
        return len(self.tokens)

    def read(self, tokens: Sequence[int], cancel: Cancel) -> None:
        """Append a batch of the prompt, giving up in the middle if cancelled."""
        # Called for every node of the graph, which is too costly to leave on while answering.
        callback = llama_cpp.ggml_abort_callback(lambda _data: cancel.is_set())
        llama_cpp.llama_set_abort_callback(self.handle, callback, None)
        try:
            extends_blocks = self._repeatable_length == len(self.tokens)
            self.append(tokens)
            if extends_blocks and len(tokens) == REPEATABLE_BATCH:
                self._repeatable_length = len(self.tokens)
        finally:
            llama_cpp.llama_set_abort_callback(self.handle, _NO_CALLBACK, None)

    def append(self, tokens: Sequence[int]) -> None:
        ids = (llama_cpp.llama_token * len(tokens))(*tokens)
        status = llama_cpp.llama_decode(self.handle, llama_cpp.llama_batch_get_one(ids, len(ids)))
        if status == 0:
            self.tokens += tokens
            return
        self._truncate(len(self.tokens))
        if status == _ABORTED:
            raise CancelledError
        raise UserError(
            Phrase(
                "errors",
                "The model failed while computing (code {status}). Try again; if it comes back, "
                "lower the context length or choose a smaller model.",
            ),
            status=status,
        )

    def _truncate(self, length: int) -> None:
        assert self._memory
        # A recurrent model can't forget just a tail, so it starts over.
        if not llama_cpp.llama_memory_seq_rm(self._memory, 0, length, -1):
            llama_cpp.llama_memory_clear(self._memory, True)
            length = 0
        del self.tokens[length:]
        self._repeatable_length = min(self._repeatable_length, length - length % REPEATABLE_BATCH)
