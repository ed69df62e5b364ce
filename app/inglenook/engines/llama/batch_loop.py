"""The decode loop. Each step builds one batch from the running slots, decodes it, and samples.

A draft token is accepted only if the slot's own sampler picks that same token, so speculative
decoding changes the speed and never the distribution.
"""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event as Cancel

from inglenook.core.errors import CancelledError, ComputeError
from inglenook.core.jobs import Priority
from inglenook.engines.hardware.contention import Contention
from inglenook.engines.llama.admission import Admission
from inglenook.engines.llama.kv.cache import KvCache
from inglenook.engines.llama.kv.checkpointing import checkpoint_before, until_checkpoint
from inglenook.engines.llama.kv.prefix_store import PrefixStore
from inglenook.engines.llama.kv.sequence_pool import SequencePool
from inglenook.engines.llama.multimodal.tiles import Encoded, Tile
from inglenook.engines.llama.native.context import Context, Embeddings, Span
from inglenook.engines.llama.slot import QueuedJob, Slot

# What prefill may add to a shared batch, which can't be aborted; and to one that has tokens of a
# more urgent job.
_CHUNK_S, _SMALL_CHUNK_S = 0.4, 0.1
_LONE_TILE_CHUNK_S = 1
# How long other slots run after a picture's turn, in such turns: if they are less urgent than its
# slot, as urgent, or more. They always get one step.
_OTHERS_TURN = (0, 1, 4)
_UNTIMED_CHUNK_SHARE = 1 / 4  # Of a full batch, whose size suits the device.
_CHUNK_STEP = 4  # The processor's kernels take this many tokens at a time.
_FIRST_TOKEN_S = _CHUNK_S / 32  # The assumed time to prefill one token, until it has been measured.
# The shortest prompt goes first, but in one of so many steps the oldest does, so none starves.
_OLDEST_EVERY = 4


@dataclass
class _Share:
    """A slot's share of a batch: `count` of its pending tokens, and then `drafts`."""

    slot: Slot
    count: int
    prefill: bool = False
    drafts: list[int] = field(default_factory=list)
    embeddings: Embeddings | None = None
    may_abort: bool = True

    def span(self) -> Span:
        tokens, sequence = self.slot.tokens, self.slot.sequence
        end = (start := len(sequence.tokens)) + self.count
        outputs = 1 + len(self.drafts) if end == len(tokens) else 0
        return Span(
            sequence.number, start, tokens[start:end] + self.drafts, outputs, self.embeddings
        )


class BatchLoop:
    def __init__(self, context: Context, store: PrefixStore) -> None:
        self._context, self._cache = context, KvCache(context)
        self.sequences = SequencePool(self._cache, store)
        self._admission = Admission(self._cache, self.sequences)
        # The ids of the user's jobs that are on their way. Another thread adds them.
        self.announced: set[int] = set()
        self.is_pausing = False  # Another thread sets it, for the step that is under way.
        self._contention = Contention()
        self._token_s = _FIRST_TOKEN_S
        self._has_just_decoded = self._others_have_run = False
        self._last_tile: Tile | None = None
        self._picture_turns = itertools.count(1)
        self._last_picture_turn = 0.0, 0.0  # When it ended, and how long it took.
        self._contested_steps = 0  # In a row, in which several slots had a prompt to prefill.

    @property
    def jobs(self) -> list[QueuedJob]:
        return self._admission.jobs

    def add(self, job: QueuedJob) -> None:
        self._admission.jobs.append(job)

    def step(self) -> None:
        admission, self.is_pausing = self._admission, False
        try:
            admission.finish_ended()
            # After an admission the step ends, so that its events don't wait for a batch.
            if not admission.admit() and admission.running:
                free_cells = admission.make_room_to_decode()
                if slot := self._slot_for_a_picture():
                    self._advance_picture(slot)
                else:
                    self._decode(self._build_batch(free_cells))
        except CancelledError:
            pass  # The batch was aborted, and is built again if it is still wanted.
        except Exception as error:
            if not admission.running:
                raise
            admission.recover(error)
        admission.finish_ended()

    def _slot_for_a_picture(self) -> Slot | None:
        """A picture's cells can't share a batch, so pictures and other slots take turns."""
        running = self._admission.running
        if not (at_a_tile := [slot for slot in running if slot.is_at_a_tile]):
            return None
        # Only one tile can be under way, and starting another would throw it away.
        at_a_tile.sort(key=lambda slot: (slot.next_tile is not self._last_tile, slot.picture_turn))
        slot = min(at_a_tile, key=lambda slot: slot.job.priority)
        if any(other.next_tile and other.job.priority < slot.job.priority for other in running):
            return None
        others = [other.job.priority for other in running if other not in at_a_tile]
        if not others or slot.job.exclusive:  # Its batches must not depend on the clock.
            return slot
        ended, seconds = self._last_picture_turn
        share = _OTHERS_TURN[(min(others) <= slot.job.priority) + (min(others) < slot.job.priority)]
        is_due = self._others_have_run and time.perf_counter() >= ended + seconds * share
        self._others_have_run = not is_due
        return slot if is_due else None

    def _advance_picture(self, slot: Slot) -> None:
        """Goes on encoding the slot's next tile or, once that is done, prefilling it."""
        tile, began = slot.next_tile, time.perf_counter()
        assert tile
        self._last_tile, slot.picture_turn = tile, next(self._picture_turns)
        try:
            encoded = tile.advance()
        except Exception as error:  # The KV cache is unharmed.
            slot.error = error
            return
        if isinstance(encoded, float):
            slot.note_encoding(encoded)
        else:
            self._decode([self._tile_share(slot, tile, encoded)])
        self._last_picture_turn = (ended := time.perf_counter()), ended - began

    def _tile_share(self, slot: Slot, tile: Tile, encoded: Encoded) -> _Share:
        sequence = slot.sequence
        count = tile.end - (at := len(sequence.tokens))
        if tile.is_causal and slot.job.exclusive:
            count = min(count, slot.most_prefill - at % slot.multiple)
        elif tile.is_causal:
            seconds = _CHUNK_S if len(self._admission.running) > 1 else _LONE_TILE_CHUNK_S
            steps = max(1, int(seconds / self._token_s) // _CHUNK_STEP)
            count = min(count, self._context.batch, steps * _CHUNK_STEP)
        embeddings = tile.embeddings(encoded, sequence.position(tile.start), at, count)
        # Later, an abort would lose the tile's earlier batches too.
        may_abort = at == tile.start or slot.job.exclusive
        return _Share(slot, count, prefill=True, embeddings=embeddings, may_abort=may_abort)

    def _build_batch(self, free_cells: int) -> list[_Share]:
        prefilling, decoding = list[Slot](), list[Slot]()
        for slot in (slot for slot in self._admission.running if not slot.is_at_a_tile):
            (prefilling if slot.prefilling else decoding).append(slot)
        self._contested_steps = self._contested_steps + 1 if len(prefilling) > 1 else 0
        if not prefilling:
            return self._add_drafts(self._decoding_shares(decoding), free_cells)
        if self._contested_steps % _OLDEST_EVERY:
            prefilling.sort(key=lambda slot: slot.pending)
        prefilling.sort(key=lambda slot: slot.job.priority)
        first, batch = prefilling[0], self._context.batch
        chunk = self._chunk(first, decoding)
        is_urgent = first.pending <= batch and all(
            first.job.priority < slot.job.priority for slot in (*prefilling[1:], *decoding)
        )
        if is_urgent or (not decoding and first.pending >= chunk):
            return [self._prefill_share(first, batch)]
        return self._mixed_shares(prefilling, decoding, chunk)

    def _mixed_shares(
        self, prefilling: list[Slot], decoding: list[Slot], chunk: int
    ) -> list[_Share]:
        """Mixes prefill and decoding. A recurrent model takes a pass for each share length."""
        first, recurrent = prefilling[0], self._context.recurrent
        if recurrent and self._has_just_decoded:
            decoding = [slot for slot in decoding if slot.job.priority < first.job.priority]
        shares = self._decoding_shares(decoding)
        room = min(
            chunk + -(chunk + len(shares)) % _CHUNK_STEP, self._context.batch - _size(shares)
        )
        for slot in prefilling:
            least = 1 if slot is first else slot.pending if recurrent else _CHUNK_STEP
            if room >= min(slot.pending, least):
                shares.append(self._prefill_share(slot, room))
                room -= shares[-1].count
        return shares

    def _prefill_share(self, slot: Slot, room: int) -> _Share:
        sequence = slot.sequence
        at = len(sequence.tokens)
        count = min(slot.pending, room, slot.most_prefill - at % slot.multiple)
        if tile := slot.next_tile:
            count = min(count, tile.start - at)
        count = until_checkpoint(slot, count, is_alone=len(self._admission.running) == 1)
        return _Share(slot, count, prefill=True)

    def _chunk(self, first: Slot, decoding: list[Slot]) -> int:
        """How many prompt tokens a shared batch takes."""
        if first.job.exclusive:  # Its batches must not depend on the clock.
            return max(1, int(self._context.batch * _UNTIMED_CHUNK_SHARE))
        holds_up = any(slot.job.priority < first.job.priority for slot in decoding)
        tokens = int((_SMALL_CHUNK_S if holds_up else _CHUNK_S) / self._token_s)
        return max(_CHUNK_STEP, min(tokens, self._context.batch))

    def _decoding_shares(self, slots: list[Slot]) -> list[_Share]:
        """More than one token is pending after a sequence has gone back to a checkpoint."""
        shares, spare = [], self._context.batch - len(slots)
        for slot in slots:
            shares.append(_Share(slot, count := min(slot.pending, 1 + spare)))
            spare -= count - 1
        return shares

    def _add_drafts(self, shares: list[_Share], free_cells: int) -> list[_Share]:
        """Drafts lengthen the step for every slot, so only the most urgent ones get any."""
        size, most_urgent = _size(shares), min(share.slot.job.priority for share in shares)
        for share in shares:
            if (slot := share.slot).pending == 1 and slot.job.priority == most_urgent:
                room = self._context.most_outputs - size, slot.end - len(slot.tokens) - 1
                share.drafts = slot.draft(max(0, min(*room, free_cells)), size - 1)
                size, free_cells = size + len(share.drafts), free_cells - len(share.drafts)
        return shares

    def _decode(self, shares: list[_Share]) -> None:
        if self._context.recurrent and self._context.window:
            # Several long shares would each be split over micro-batches, which a window can't take.
            for share in [share for share in shares if _size([share]) > 1][1:]:
                shares.remove(share)
                self._decode([share])
        # A model without attention computes together only sequences with consecutive numbers.
        shares.sort(key=lambda share: share.slot.sequence.number)
        self._has_just_decoded = not all(share.prefill for share in shares)
        lone = shares[0] if len(shares) == 1 else None
        should_abort = (
            self._abort_check(lone.slot) if lone and lone.prefill and lone.may_abort else None
        )
        spans = [share.span() for share in shares]
        if self._context.checkpointed:
            for share, span in zip(shares, spans, strict=True):
                undone = bool(should_abort or share.drafts)
                checkpoint_before(share.slot, span, prefill=share.prefill, may_be_undone=undone)
        began = time.perf_counter()
        with self._context.fewer_threads(self._most_threads(shares)):
            self._cache.decode(spans, should_abort)
        if not should_abort:  # Several GPUs overlap the batches of a lone prompt.
            self._context.synchronize()
        seconds, size = time.perf_counter() - began, _size(shares)
        if size >= _CHUNK_STEP and any(share.prefill for share in shares):
            self._token_s = (self._token_s + seconds / size) / 2
        elif lone and not lone.prefill and lone.count == 1:
            lone.slot.note_lone_batch(size, seconds)
        row = 0
        for share, span in zip(shares, spans, strict=True):
            row += len(span.tokens)
            if span.outputs:
                _sample(share.slot, range(row - span.outputs, row), share.drafts)
            elif share.prefill:
                share.slot.note_prefill()

    def _most_threads(self, shares: list[_Share]) -> int:
        """Prefill's threads seldom wait for each other, and a seeded job must round alike."""
        wanted = max(self._context.threads)
        if any(share.prefill or share.slot.job.exclusive for share in shares):
            return wanted
        return self._contention.most_threads(wanted)

    def _abort_check(self, slot: Slot) -> Callable[[], bool]:
        """A batch of one slot may be long, so its own cancel and the user's commands abort it."""
        jobs = (j for j in self.jobs if j is slot.job or j.priority is Priority.USER)
        cancels = [job.cancel for job in jobs]
        announced = self.announced if slot.job.priority > Priority.USER else ()
        return lambda: self.is_pausing or bool(announced) or any(map(Cancel.is_set, cancels))


def _size(shares: list[_Share]) -> int:
    return sum(share.count + len(share.drafts) for share in shares)


def _sample(slot: Slot, rows: range, drafts: list[int]) -> None:
    """Samples a slot's tokens, and removes the rejected draft tokens from its sequence."""
    slot.has_sampled = True
    try:
        for row, draft in zip(rows, [*drafts, None], strict=True):
            length = len(slot.tokens)
            slot.sample(row, draft)
            if slot.done or len(slot.tokens) != length + 1 or slot.tokens[-1] != draft:
                break
    except ComputeError:  # The KV cache itself is corrupt.
        raise
    except Exception as error:
        slot.error = error
    # The last token is decoded next, for its logits, even if it has been decoded before.
    slot.sequence.truncate(min(length, len(slot.tokens) - (not slot.done)))
