"""The types of resolved settings: a line for each row of the table, which a test holds them to.

Layers, flags and stored settings are partial and unchecked, so they are plain `Values`.
"""

from collections.abc import Mapping
from typing import Literal, TypedDict

from inglenook.core.settings.samplers import SamplerSettings

Origin = Literal["default", "model", "user"]
Switch = Literal["auto", "on", "off"]
Detail = Literal["low", "medium", "high"]
_CacheType = Literal["f32", "f16", "bf16", "q8_0", "q5_1", "q5_0", "q4_1", "q4_0"]


class ChatSettings(SamplerSettings):
    set_by: Mapping[str, Origin]  # Not a row: where each row's value came from.
    system: str
    thinking: Switch
    reasoning_effort: Literal["auto", "low", "medium", "high"]
    max_tokens: int | None
    sampling: bool
    temperature: float
    top_k: int
    top_p: float
    min_p: float
    repeat_penalty: float
    seed: int | None
    picture_detail: Detail
    speculate: Literal["auto", "off"]
    stop: tuple[str, ...]
    avoid: tuple[str, ...]
    include: tuple[str, ...]
    choices: tuple[str, ...]
    words: tuple[str, ...]
    scripts: tuple[str, ...]
    logit_bias: tuple[str, ...]
    json_schema: str
    regex: str
    grammar: str


class ModelSettings(TypedDict):
    gpu_layers: int | None
    cpu_experts: int | None
    kv_offload: bool
    split_mode: Literal["none", "layer", "row", "tensor"]
    main_gpu: int
    tensor_split: str
    device: tuple[str, ...]
    rpc: tuple[str, ...]
    context: int | None
    flash_attention: Switch
    cache_type_k: _CacheType
    cache_type_v: _CacheType
    mmap: bool
    mlock: bool
    unload_after: int
    overcommit: bool
    threads: int | None
    prefill_threads: int | None
    batch: int | None
    micro_batch: int | None
    read_ahead: Switch
    chat_cache: float
    api_cache: Literal["off", "serving", "instructions", "on"]
    parallel: int | None
    tune: bool
    draft_model: tuple[str, ...]
    numa: Literal["off", "distribute", "isolate", "numactl"]
    check_tensors: bool
    rope_scaling: Literal["auto", "none", "linear", "yarn"]
    rope_scale: float | None
    rope_freq_base: int | None
    yarn_orig_ctx: int | None
    yarn_ext_factor: float | None
    yarn_attn_factor: float | None
    yarn_beta_fast: float | None
    yarn_beta_slow: float | None
    projector: tuple[str, ...]
    lora: tuple[str, ...]
    control_vector: tuple[str, ...]
    override_kv: tuple[str, ...]
    compute_device: Literal["cpu", "cuda", "auto"]
    device_indices: str
    compute_type: Literal[
        "default", "auto", "int8", "int8_float32", "int8_float16", "int8_bfloat16",
        "int16", "float16", "bfloat16", "float32",
    ]  # fmt: skip
    replicas: int
    tensor_parallel: bool
    timeout: int
    chat_template: str
