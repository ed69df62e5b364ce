"""The settings that were measured to be fastest for a model on this computer."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Final, cast

from inglenook.core.errors import SettingError, explain_file_errors
from inglenook.core.files.atomic import replacing
from inglenook.core.files.folders import cache_folder
from inglenook.core.files.private import make_private_folder
from inglenook.core.phrases import Phrase
from inglenook.core.settings.model import MODEL_SETTINGS
from inglenook.core.settings.resolved import ModelSettings
from inglenook.engines.generation.speculation import BATCH_SIZES

_ROWS = {row.key: row for row in MODEL_SETTINGS}
TUNABLE: Final = ("threads", "prefill_threads", "micro_batch")
# A tuning result is valid only for these settings, including tunable ones that the user set.
_PREMISES: Final = (
    *TUNABLE,
    "batch",
    "flash_attention",
    "cache_type_k",
    "cache_type_v",
    "split_mode",
    "numa",
)
# Without flash attention the compute buffer grows with the context.
_LONGEST_WITHOUT_FLASH = 32_768
_PATIENCE_S = 10


@dataclass(frozen=True)
class Trial:
    """Speeds are in tokens a second, and None where the setting has no bearing."""

    setting: str
    value: object
    reading: float | None = None
    writing: float | None = None


@dataclass(frozen=True)
class Tuning:
    """`costs` has the time of each of BATCH_SIZES, relative to a single token."""

    values: Mapping[str, Any] = field(default_factory=dict)
    costs: tuple[float, ...] = ()


@dataclass(frozen=True)
class Measurement:
    """`disturbed` says why the tuning wasn't kept. Speeds are measured at `depth` tokens."""

    tuning: Tuning
    trials: list[Trial]
    depth: int
    reading: float
    writing: float
    disturbed: Phrase | None = None


def is_open(settings: ModelSettings, key: str) -> bool:
    """Whether the tuner may choose `key`: the user hasn't set it, and no other setting fixes it."""
    if settings.get(key) != _ROWS[key].default:
        return False
    return not settings.get({"prefill_threads": "threads", "micro_batch": "batch"}.get(key, key))


def with_tuning(settings: ModelSettings, tuning: Tuning | None, *, on_gpu: bool) -> ModelSettings:
    """Our defaults < the tuned < the user's. Only an engine's process may call this."""
    tuned = {k: v for k, v in (tuning.values if tuning else {}).items() if is_open(settings, k)}
    if settings["flash_attention"] == "auto" and not on_gpu and _is_better_without_flash(settings):
        tuned["flash_attention"] = "off"
    return cast(ModelSettings, {**settings, **tuned})


def _is_better_without_flash(settings: ModelSettings) -> bool:
    """On a CPU, ggml's own flash attention decodes a long chat slowly. Ours doesn't."""
    from inglenook.engines.llama.native.backends import attention_kernel

    needed = settings["cache_type_v"][0] == "q" or settings["split_mode"] == "tensor"
    long = (settings["context"] or 0) > _LONGEST_WITHOUT_FLASH
    covered = {settings["cache_type_k"], settings["cache_type_v"]} <= {"f16", "q8_0"}
    return not (needed or long or (covered and attention_kernel()))


def file_identity(path: Path) -> tuple[str, int, int]:
    with explain_file_errors(path):
        status = path.stat()
        return str(path.resolve()), status.st_size, status.st_mtime_ns


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


class TuningFile:
    def __init__(self, model: Path, settings: ModelSettings, computer: object) -> None:
        name = digest(file_identity(model), [settings[key] for key in _PREMISES], computer)
        self._path = cache_folder() / "tuning" / f"{name}.json"
        self._wanted = settings["tune"]

    def read(self) -> Tuning | None:
        """A damaged one counts as none, and is measured again."""
        with suppress(OSError, ValueError, TypeError, KeyError, RecursionError, SettingError):
            stored = json.loads(self._path.read_bytes())
            values = {
                k: _ROWS[k].parse(stored["values"][k]) for k in TUNABLE if k in stored["values"]
            }
            costs = tuple(map(float, stored["costs"]))
            if self._wanted and len(costs) == len(BATCH_SIZES) and all(cost > 0 for cost in costs):
                return Tuning(values, costs)
        return None

    def write(self, tuning: Tuning) -> None:
        with explain_file_errors(self._path):
            make_private_folder(self._path.parent)
        with replacing(self._path, private=True, wait_s=_PATIENCE_S) as file:
            file.write(json.dumps(asdict(tuning)).encode())
