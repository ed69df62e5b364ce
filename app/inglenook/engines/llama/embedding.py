"""Texts as vectors of length 1, pooled as the model asks, or else averaged."""

from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from threading import Event as Cancel
from typing import Any

import llama_cpp
import numpy as np

from inglenook.core.errors import ComputeError, MessageRefusedError, SettingError, UserError
from inglenook.core.events import Event, Report
from inglenook.core.messages import Request
from inglenook.core.phrases import Phrase
from inglenook.core.settings.resolved import ModelSettings
from inglenook.engines.files.embedding_recipes import recipe_for
from inglenook.engines.generation.usage import UsageMeter
from inglenook.engines.hardware.cores import usable_cores
from inglenook.engines.hardware.planning import Plan
from inglenook.engines.interface import Embeddable, Embedding, Engine, ModelFacts, TextRole
from inglenook.engines.llama.load.add_ons import apply_add_ons
from inglenook.engines.llama.load.model import Model
from inglenook.engines.llama.load.parameters import context_parameters
from inglenook.engines.llama.native.context import (
    COMPUTING_FAILED,
    NOT_FOR_CHAT,
    Batch,
    Span,
    open_context,
)
from inglenook.engines.llama.vocabulary import Vocabulary

# A causal model can take a text in chunks, which bounds the memory for logits.
_CAUSAL_BATCH = 128
# Texts that share a batch share its attention matrix, so a larger one is slower.
_SHARED_BATCH, _MOST_TEXTS = 256, 32
_LEAST_CONTEXT = 512
_FOREIGN_TOKENS = Phrase(
    "errors",
    "These token ids aren't this model's. Send the text itself; in LangChain, set "
    "check_embedding_ctx_length=False.",
)


class Embedder(Engine):
    def __init__(self, path: Path, settings: ModelSettings, plan: Plan, report: Report) -> None:
        model = Model(path, settings, plan, report)
        self.facts = ModelFacts(min(plan.context, model.trained_context), None)
        self._encoder = Encoder(model, Vocabulary(model), self.facts.context, settings)
        self._recipe = recipe_for(model.metadata, path.name)

    def answer(self, request: Request, cancel: Cancel, meter: UsageMeter) -> Iterator[Event]:
        raise UserError(NOT_FOR_CHAT)

    def use_cores(self, share: float) -> None:
        self._encoder.most_threads = max(1, int(share * usable_cores()))

    def embed(
        self, texts: Sequence[Embeddable], role: TextRole
    ) -> Generator[None, None, list[Embedding]]:
        if role in ("", "head"):
            return self._encoder.embed(texts, truncate=role == "head")
        prefix = self._recipe.query if role == "query" else self._recipe.passage
        return self._encoder.embed_in_windows(list(map(str, texts)), prefix, self._recipe.tokens)


class Encoder:
    """Has a context of its own, so that a chat's KV cache stays as it is."""

    def __init__(
        self, model: Model, vocabulary: Vocabulary, limit: int, settings: ModelSettings
    ) -> None:
        self._model, self._vocabulary = model, vocabulary
        self._limit, self._settings = limit, settings
        architecture = model.metadata("general.architecture")
        self._both_ways = model.metadata(f"{architecture}.attention.causal") == "false" or any(
            word in architecture for word in ("bert", "gemma-embedding")
        )
        self._pooling = int(model.metadata(f"{architecture}.pooling_type") or 0)
        self._width = llama_cpp.llama_model_n_embd_out(model.handle)
        self._context: Any = None
        self._size = self._threads = 0
        self.most_threads: int | None = None

    def close(self) -> None:
        if self._context:
            llama_cpp.llama_free(self._context)
        self._context, self._size = None, 0

    def embed(
        self, texts: Sequence[Embeddable], *, truncate: bool = False
    ) -> Generator[None, None, list[Embedding]]:
        inputs = [self._tokens(text, truncate) for text in texts]
        if (longest := max(map(len, inputs))) > self._limit:
            raise MessageRefusedError(
                Phrase(
                    "errors", "A text takes {used} tokens, and the model reads {size}. Split it."
                ),
                used=longest,
                size=self._limit,
            )
        vectors = yield from self._vectors(inputs)
        return [_embedding(v, len(tokens)) for v, tokens in zip(vectors, inputs, strict=True)]

    def _tokens(self, text: Embeddable, truncate: bool) -> list[int]:
        if not isinstance(text, str):
            if not all(0 <= token < self._vocabulary.size for token in text):
                raise SettingError(_FOREIGN_TOKENS)
            return text
        tokens = self._vocabulary.encode(text, framed=True)
        if truncate and len(tokens) > self._limit:  # The last may be a closing token.
            return tokens[: self._limit - 1] + tokens[-1:]
        return tokens

    def embed_in_windows(
        self, texts: Sequence[str], prefix: str, most_tokens: int
    ) -> Generator[None, None, list[Embedding]]:
        """A text beyond the length that the model was trained on is the mean of its parts."""
        most = min(self._limit, most_tokens or self._limit)
        windows = [self._windows(text, prefix, most) for text in texts]
        vectors = iter((yield from self._vectors([w for some in windows for w in some])))
        return [
            _embedding(sum(next(vectors) * len(w) for w in some), sum(map(len, some)))
            for some in windows
        ]

    def _windows(self, text: str, prefix: str, most: int) -> list[list[int]]:
        tokens = self._vocabulary.encode(prefix + text, framed=True)
        if len(tokens) <= most or len(text) <= 1:
            return [tokens[:most]]
        middle = len(text) // 2
        middle = max(text.rfind(" ", middle // 2, middle), 0) or middle
        return [
            w for half in (text[:middle], text[middle:]) for w in self._windows(half, prefix, most)
        ]

    def _vectors(self, inputs: Sequence[list[int]]) -> Generator[None, None, list[Any]]:
        """Calls can share the context, since an engine without slots is given one at a time."""
        vectors: list[Any] = []
        for group in self._groups(inputs):
            yield
            self._prepare(max(map(len, group)))
            if self._both_ways:
                self._decode([Span(n, 0, ids, len(ids)) for n, ids in enumerate(group)])
                pooled = (
                    llama_cpp.llama_get_embeddings_seq(self._context, n) for n in range(len(group))
                )
                vectors += [_array(pointer, self._width).copy() for pointer in pooled]
            else:
                vectors.append((yield from self._causal(group[0])))
        return vectors

    def _groups(self, inputs: Sequence[list[int]]) -> Iterator[list[list[int]]]:
        group: list[list[int]] = []
        for given in inputs:
            tokens = given or [max(0, self._vocabulary.eos)]
            is_full = len(group) == _MOST_TEXTS or sum(map(len, [*group, tokens])) > _SHARED_BATCH
            if group and (is_full or not self._both_ways):
                yield group
                group = []
            group.append(tokens)
        yield group

    def _causal(self, tokens: list[int]) -> Generator[None, None, Any]:
        vector = np.zeros(self._width)
        for start in range(0, len(tokens), _CAUSAL_BATCH):
            if start:
                yield
            part = tokens[start : start + _CAUSAL_BATCH]
            self._decode([Span(0, start, part, len(part))])
            rows = _array(llama_cpp.llama_get_embeddings(self._context), len(part), self._width)
            is_last = self._pooling == llama_cpp.LLAMA_POOLING_TYPE_LAST
            vector = rows[-1].copy() if is_last else vector + rows.sum(0)
        return vector

    def _prepare(self, longest: int) -> None:
        if longest > self._size:
            self.close()
            size = max(longest, _LEAST_CONTEXT)
            params = context_parameters(self._model.handle, self._settings, size, on_gpu=False)
            params.n_batch = params.n_ubatch = size if self._both_ways else _CAUSAL_BATCH
            params.n_seq_max = _MOST_TEXTS if self._both_ways else 1
            params.embeddings, params.n_outputs_max = True, 0
            own = self._pooling if self._pooling in (1, 2, 3) else llama_cpp.LLAMA_POOLING_TYPE_MEAN
            params.pooling_type = own if self._both_ways else llama_cpp.LLAMA_POOLING_TYPE_NONE
            self._context = open_context(self._model.handle, params)
            apply_add_ons(self._model, self._context, self._settings)
            self._batch = Batch(params.n_batch, params.n_seq_max)
            self._size, self._threads = size, params.n_threads_batch
        threads = min(self._threads, self.most_threads or self._threads)
        llama_cpp.llama_set_n_threads(self._context, threads, threads)
        if memory := llama_cpp.llama_get_memory(self._context):
            llama_cpp.llama_memory_clear(memory, False)

    def _decode(self, spans: Sequence[Span]) -> None:
        if status := llama_cpp.llama_decode(self._context, self._batch.filled(spans)):
            raise ComputeError(COMPUTING_FAILED, status=status)


def _embedding(vector: Any, tokens: int) -> Embedding:
    return Embedding((vector / (np.linalg.norm(vector) or 1)).tolist(), tokens)


def _array(pointer: Any, *shape: int) -> Any:
    return np.ctypeslib.as_array(pointer, shape)
