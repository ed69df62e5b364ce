"""The rows of the settings table that belong to a model: how it is loaded."""

from inglenook.core.phrases import Phrase
from inglenook.core.settings.forms import (
    read_add_on,
    read_address,
    read_indices,
    read_override,
    read_shares,
    read_template,
)
from inglenook.core.settings.kinds import (
    AUTOMATIC,
    MAX_TOKENS,
    Choice,
    Group,
    Number,
    Setting,
    Text,
    TextList,
    Toggle,
)

_THE_MODELS_OWN = Phrase("settings", "From the file")
_FILE_AND_STRENGTH = Phrase("settings", "FILE or FILE:STRENGTH, such as style.gguf:0.5")
_CACHE_TYPES = {
    name: Phrase.verbatim(name)
    for name in ("f32", "f16", "bf16", "q8_0", "q5_1", "q5_0", "q4_1", "q4_0")
}

_COMPUTE_TYPES = {
    name: Phrase.verbatim(name)
    for name in (
        *("int8", "int8_float32", "int8_float16", "int8_bfloat16"),
        *("int16", "float16", "bfloat16", "float32"),
    )
}

MODEL_SETTINGS: tuple[Setting, ...] = (
    Number(
        key="gpu_layers",
        label=Phrase("settings", "GPU layers"),
        help=Phrase(
            "settings",
            "How many of the model's layers run on GPUs and workers. Automatic takes as many as "
            "fit; 0 uses the processor alone.",
        ),
        group=Group.GPU,
        low=0,
        high=9999,
        automatic=AUTOMATIC,
    ),
    Number(
        key="cpu_experts",
        label=Phrase("settings", "Experts on the CPU"),
        help=Phrase(
            "settings",
            "For a mixture-of-experts model: in this many layers the experts stay in RAM. That "
            "frees much GPU memory for little speed.",
        ),
        group=Group.GPU,
        low=0,
        high=9999,
        automatic=AUTOMATIC,
    ),
    Toggle(
        key="kv_offload",
        label=Phrase("settings", "KV cache on the GPU"),
        help=Phrase(
            "settings",
            "Keeps each layer's memory of the chat beside its weights. Off saves GPU memory, and "
            "is slower.",
        ),
        default=True,
        group=Group.GPU,
    ),
    Choice(
        key="split_mode",
        label=Phrase("settings", "Split mode"),
        help=Phrase(
            "settings",
            "How several GPUs share the model: not at all, whole layers each, or every layer "
            "divided by rows or by tensors.",
        ),
        default="layer",
        group=Group.GPU,
        options={
            "none": Phrase("settings", "None"),
            "layer": Phrase("settings", "Layer"),
            "row": Phrase("settings", "Row"),
            "tensor": Phrase("settings", "Tensor"),
        },
    ),
    Number(
        key="main_gpu",
        label=Phrase("settings", "Main GPU"),
        help=Phrase(
            "settings",
            "The GPU that takes everything when the split mode is none, counted from 0 among the "
            "devices in use.",
        ),
        default=0,
        group=Group.GPU,
        low=0,
        high=15,
    ),
    Text(
        key="tensor_split",
        label=Phrase("settings", "Split between GPUs"),
        help=Phrase(
            "settings",
            "Each device's share, in the order of the list. Left empty, it follows their free "
            "memory.",
        ),
        group=Group.GPU,
        max_length=200,
        read=read_shares,
        form=Phrase("settings", "shares such as 3,1"),
    ),
    TextList(
        key="device",
        label=Phrase("settings", "Devices"),
        help=Phrase(
            "settings",
            "The devices to use, by name. With none named, every worker and real GPU is used.",
        ),
        group=Group.GPU,
        max_length=300,
        max_items=16,
    ),
    TextList(
        key="rpc",
        label=Phrase("settings", "Workers"),
        help=Phrase(
            "settings",
            "Other computers that run “inglenook worker” and take layers. Pair with each once, "
            "by the code that it shows, and all that passes between you is encrypted.",
        ),
        group=Group.WORKERS,
        max_length=300,
        max_items=15,
        read=read_address,
        form=Phrase("settings", "addresses such as 192.168.1.20:50052"),
    ),
    Number(
        key="context",
        label=Phrase("settings", "Context length"),
        help=Phrase(
            "settings",
            "How many tokens of the chat the model can see at once. More takes more memory. "
            "Automatic is the model's own length, up to 32,768, as far as memory is to spare.",
        ),
        group=Group.MEMORY,
        low=32,
        high=MAX_TOKENS,
        step=1024,
        automatic=AUTOMATIC,
        in_panel=True,
    ),
    Choice(
        key="flash_attention",
        label=Phrase("settings", "Flash attention"),
        help=Phrase(
            "settings",
            "A faster way to compute attention, which also needs less memory. Automatic uses it "
            "on a GPU and on most processors.",
        ),
        default="auto",
        group=Group.MEMORY,
        options={
            "auto": AUTOMATIC,
            "on": Phrase("settings", "On"),
            "off": Phrase("settings", "Off"),
        },
    ),
    Choice(
        key="cache_type_k",
        label=Phrase("settings", "K cache type"),
        help=Phrase(
            "settings",
            "The precision of the keys in the KV cache. q8_0 halves their memory at little cost; "
            "the smaller types can harm answers.",
        ),
        default="f16",
        group=Group.MEMORY,
        options=_CACHE_TYPES,
    ),
    Choice(
        key="cache_type_v",
        label=Phrase("settings", "V cache type"),
        help=Phrase(
            "settings",
            "The precision of the values in the KV cache. The q types need flash attention.",
        ),
        default="f16",
        group=Group.MEMORY,
        options=_CACHE_TYPES,
    ),
    Toggle(
        key="mmap",
        label=Phrase("settings", "Map the file (mmap)"),
        help=Phrase(
            "settings",
            "Uses the weights straight from the file where they needn't be copied anyway. Turn "
            "it off for a file on a slow or network drive.",
        ),
        default=True,
        group=Group.MEMORY,
    ),
    Toggle(
        key="mlock",
        label=Phrase("settings", "Lock in RAM (mlock)"),
        help=Phrase(
            "settings",
            "Stops the system from moving the model out to disk, as far as the system allows.",
        ),
        default=False,
        group=Group.MEMORY,
    ),
    Number(
        key="unload_after",
        label=Phrase("settings", "Unload when idle"),
        help=Phrase(
            "settings",
            "Frees the model's memory after this many minutes without use. 0 never does.",
        ),
        default=60,
        group=Group.MEMORY,
        low=0,
        high=10_080,
        step=5,
        reloads=False,
    ),
    Toggle(
        key="overcommit",
        label=Phrase("settings", "Load even if RAM is short"),
        help=Phrase(
            "settings", "Skips the question before a load that needs more RAM than is free."
        ),
        default=False,
        group=Group.MEMORY,
        reloads=False,
    ),
    Number(
        key="threads",
        label=Phrase("settings", "Threads"),
        help=Phrase(
            "settings",
            "How many processor cores do the work. Automatic uses the performance cores, which is "
            "usually fastest.",
        ),
        group=Group.PROCESSOR,
        low=1,
        high=512,
        automatic=AUTOMATIC,
        in_panel=True,
    ),
    Number(
        key="prefill_threads",
        label=Phrase("settings", "Threads for reading"),
        help=Phrase(
            "settings",
            "How many cores read the prompt. Automatic is the same number as for answering.",
        ),
        group=Group.PROCESSOR,
        low=1,
        high=512,
        automatic=AUTOMATIC,
    ),
    Number(
        key="batch",
        label=Phrase("settings", "Batch"),
        help=Phrase(
            "settings",
            "How many tokens of the prompt are handed over at once. Progress is shown between "
            "batches.",
        ),
        group=Group.PROCESSOR,
        low=1,
        high=65_536,
        step=128,
        automatic=AUTOMATIC,
    ),
    Number(
        key="micro_batch",
        label=Phrase("settings", "Micro-batch"),
        help=Phrase(
            "settings",
            "How many tokens of a batch are computed together. More is faster on a GPU, and takes "
            "more memory.",
        ),
        group=Group.PROCESSOR,
        low=1,
        high=65_536,
        step=128,
        automatic=AUTOMATIC,
    ),
    Choice(
        key="read_ahead",
        label=Phrase("settings", "Read while I type"),
        help=Phrase(
            "settings",
            "The model reads the chat and your message before you send it, so that the answer "
            "starts at once.",
        ),
        default="auto",
        group=Group.SPEED,
        options={
            "auto": Phrase("settings", "Not on battery"),
            "on": Phrase("settings", "Always"),
            "off": Phrase("settings", "Never"),
        },
        reloads=False,
    ),
    Number(
        key="chat_cache",
        label=Phrase("settings", "Disk for read chats (GB)"),
        help=Phrase(
            "settings",
            "Keeps what the model has read of each chat, so that it never reads it twice. Above "
            "this size, for all models together, the oldest go. 0 keeps none for this model.",
        ),
        default=8.0,
        group=Group.SPEED,
        low=0,
        high=10_000,
        decimals=1,
        reloads=False,
    ),
    Choice(
        key="api_cache",
        label=Phrase("settings", "Keep clients' long prompts on disk"),
        help=Phrase(
            "settings",
            "What the model has read for the server's clients, their words among it, is saved so "
            "that they wait less. By default, only instructions and tools outlast the server.",
        ),
        default="instructions",
        group=Group.SPEED,
        options={
            "on": Phrase("settings", "Always"),
            "instructions": Phrase("settings", "Instructions and tools"),
            "serving": Phrase("settings", "Until the server stops"),
            "off": Phrase("settings", "Never"),
        },
    ),
    Number(
        key="parallel",
        label=Phrase("settings", "Answers at once"),
        help=Phrase(
            "settings",
            "How many answers the model can write together. They share its context. Automatic is "
            "8, or fewer for a model that needs extra memory for each.",
        ),
        group=Group.SPEED,
        low=1,
        high=32,
        automatic=AUTOMATIC,
    ),
    Toggle(
        key="tune",
        label=Phrase("settings", "Tune to this computer"),
        help=Phrase(
            "settings",
            "Once, while you are away, measures the fastest threads and micro-batch, "
            "and uses them where you have left Automatic.",
        ),
        default=True,
        group=Group.SPEED,
    ),
    TextList(
        key="draft_model",
        label=Phrase("settings", "Draft model"),
        help=Phrase(
            "settings",
            "A much smaller GGUF model of the same family, which guesses ahead on the processor. "
            "It is used only while that is faster.",
        ),
        group=Group.SPEED,
        max_length=4096,
        max_items=1,
        form=Phrase("settings", "one file"),
        names_files=True,
    ),
    Choice(
        key="numa",
        label=Phrase("settings", "NUMA"),
        help=Phrase(
            "settings",
            "For computers with several processor sockets: spread the work over them, keep it on "
            "one, or follow numactl.",
        ),
        default="off",
        group=Group.PROCESSOR,
        options={
            "off": Phrase("settings", "Off"),
            "distribute": Phrase("settings", "Distribute"),
            "isolate": Phrase("settings", "Isolate"),
            "numactl": Phrase("settings", "Follow numactl"),
        },
    ),
    Toggle(
        key="check_tensors",
        label=Phrase("settings", "Check tensors"),
        help=Phrase(
            "settings",
            "Looks for invalid numbers in the weights while loading, which takes longer.",
        ),
        default=False,
        group=Group.PROCESSOR,
    ),
    Choice(
        key="rope_scaling",
        label=Phrase("settings", "RoPE scaling"),
        help=Phrase(
            "settings",
            "How positions are stretched for a context longer than the model was trained on.",
        ),
        default="auto",
        group=Group.ROPE,
        options={
            "auto": _THE_MODELS_OWN,
            "none": Phrase("settings", "None"),
            "linear": Phrase("settings", "Linear"),
            "yarn": Phrase.verbatim("YaRN"),
        },
    ),
    Number(
        key="rope_scale",
        label=Phrase("settings", "RoPE scale"),
        help=Phrase("settings", "How many times longer the context is made."),
        group=Group.ROPE,
        low=0.01,
        high=1024,
        decimals=2,
        automatic=_THE_MODELS_OWN,
    ),
    Number(
        key="rope_freq_base",
        label=Phrase("settings", "RoPE base frequency"),
        help=Phrase("settings", "Higher values stretch the longest distances most."),
        group=Group.ROPE,
        low=1,
        high=1_000_000_000,
        step=10_000,
        automatic=_THE_MODELS_OWN,
    ),
    Number(
        key="yarn_orig_ctx",
        label=Phrase("settings", "YaRN original context"),
        help=Phrase("settings", "The context length that the model was first trained on."),
        group=Group.ROPE,
        low=32,
        high=MAX_TOKENS,
        step=1024,
        automatic=_THE_MODELS_OWN,
    ),
    Number(
        key="yarn_ext_factor",
        label=Phrase("settings", "YaRN extrapolation"),
        help=Phrase(
            "settings",
            "How much of the short distances is left unstretched. 0 stretches all alike.",
        ),
        group=Group.ROPE,
        low=0,
        high=1,
        step=0.05,
        decimals=2,
        automatic=_THE_MODELS_OWN,
    ),
    Number(
        key="yarn_attn_factor",
        label=Phrase("settings", "YaRN attention factor"),
        help=Phrase("settings", "Scales the strength of attention."),
        group=Group.ROPE,
        low=0,
        high=10,
        step=0.05,
        decimals=2,
        automatic=_THE_MODELS_OWN,
    ),
    Number(
        key="yarn_beta_fast",
        label=Phrase("settings", "YaRN fast limit"),
        help=Phrase(
            "settings",
            "Frequencies that turn more often than this within the original context are kept.",
        ),
        group=Group.ROPE,
        low=0,
        high=1024,
        decimals=2,
        automatic=_THE_MODELS_OWN,
    ),
    Number(
        key="yarn_beta_slow",
        label=Phrase("settings", "YaRN slow limit"),
        help=Phrase(
            "settings", "Frequencies that turn less often than this are stretched in full."
        ),
        group=Group.ROPE,
        low=0,
        high=1024,
        decimals=2,
        automatic=_THE_MODELS_OWN,
    ),
    TextList(
        key="projector",
        label=Phrase("settings", "Projector"),
        help=Phrase(
            "settings",
            "The mmproj file that lets this model see pictures. Without one here, the model's own "
            "is used if it lies beside the model.",
        ),
        group=Group.ADD_ONS,
        max_length=4096,
        max_items=1,
        form=Phrase("settings", "one file"),
        names_files=True,
    ),
    TextList(
        key="lora",
        label=Phrase("settings", "LoRA adapters"),
        help=Phrase(
            "settings", "GGUF adapters that were trained for this model, each with a strength."
        ),
        group=Group.ADD_ONS,
        max_length=4096,
        max_items=16,
        read=read_add_on,
        form=_FILE_AND_STRENGTH,
        names_files=True,
    ),
    TextList(
        key="control_vector",
        label=Phrase("settings", "Control vectors"),
        help=Phrase(
            "settings",
            "GGUF vectors that push the model's mood or style. A negative strength pushes the "
            "other way.",
        ),
        group=Group.ADD_ONS,
        max_length=4096,
        max_items=16,
        read=read_add_on,
        form=_FILE_AND_STRENGTH,
        names_files=True,
    ),
    TextList(
        key="override_kv",
        label=Phrase("settings", "Metadata overrides"),
        help=Phrase(
            "settings",
            "Replaces values in the file's header while it is loaded. The file stays as it is.",
        ),
        group=Group.ADD_ONS,
        max_length=300,
        max_items=64,
        read=read_override,
        form=Phrase("settings", "KEY=TYPE:VALUE, with the type int, float, bool or str"),
    ),
    Choice(
        key="compute_device",
        label=Phrase("settings", "Device"),
        help=Phrase("settings", "Where CTranslate2 computes. CUDA needs NVIDIA's cuBLAS library."),
        default="cpu",
        group=Group.CTRANSLATE2,
        options={"cpu": Phrase.verbatim("CPU"), "cuda": Phrase.verbatim("CUDA"), "auto": AUTOMATIC},
    ),
    Text(
        key="device_indices",
        label=Phrase("settings", "Device indices"),
        help=Phrase("settings", "Which GPUs to use. Each holds a copy of the model."),
        group=Group.CTRANSLATE2,
        max_length=200,
        read=read_indices,
        form=Phrase("settings", "numbers such as 0,1"),
    ),
    Choice(
        key="compute_type",
        label=Phrase("settings", "Compute type"),
        help=Phrase(
            "settings",
            "The precision of the weights and the arithmetic. Automatic is the fastest that the "
            "device has.",
        ),
        default="default",
        group=Group.CTRANSLATE2,
        options={"default": _THE_MODELS_OWN, "auto": AUTOMATIC, **_COMPUTE_TYPES},
    ),
    Number(
        key="replicas",
        label=Phrase("settings", "Replicas"),
        help=Phrase("settings", "How many parts of a batch are worked on at once, on each device."),
        default=1,
        group=Group.CTRANSLATE2,
        low=1,
        high=64,
    ),
    Toggle(
        key="tensor_parallel",
        label=Phrase("settings", "Tensor parallelism"),
        help=Phrase(
            "settings", "Divides one copy of the model among the GPUs. It needs CUDA, NCCL and MPI."
        ),
        default=False,
        group=Group.CTRANSLATE2,
    ),
    Number(
        key="timeout",
        label=Phrase("settings", "Timeout"),
        help=Phrase("settings", "How many seconds a server may stay silent before we give up."),
        default=300,
        group=Group.REMOTE,
        low=1,
        high=86_400,
        step=30,
    ),
    Text(
        key="chat_template",
        label=Phrase("settings", "Chat template"),
        help=Phrase("settings", "A Jinja template to use in place of the model's own."),
        group=Group.DETAILS,
        max_length=500_000,
        form=Phrase("settings", "a Jinja template's own text, of up to 500,000 characters"),
        read=read_template,
    ),
)
