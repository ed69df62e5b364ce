"""Writes the GGUF file. Call this only in a child process: it loads llama.cpp to quantise."""

import math
from contextlib import closing
from pathlib import Path

import gguf
import numpy as np

from inglenook.core.errors import UserError
from inglenook.core.events import Progress
from inglenook.core.phrases import Phrase
from inglenook.engines.interface import Report
from inglenook.engines.llama.quantize import quantize
from inglenook.library.conversion.llama import LlamaSource, explain_bad_description

DESCRIPTION_FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "model.safetensors.index.json",
)
# Generous, for the check of free space: tensors that don't divide into blocks stay larger.
BYTES_PER_WEIGHT = {
    "F16": 2.0,
    **dict.fromkeys(("Q8_0", "Q6_K"), 1.1),
    **dict.fromkeys(("Q5_K_M", "Q5_K_S", "Q5_1", "Q5_0"), 0.9),
    **dict.fromkeys(("Q4_K_M", "Q4_K_S", "Q4_1", "Q4_0"), 0.8),
    **dict.fromkeys(("Q3_K_L", "Q3_K_M", "Q3_K_S", "Q2_K"), 0.7),
}


def check_quant(quant: str) -> str:
    if quant not in BYTES_PER_WEIGHT:
        raise UserError(
            Phrase("errors", "Can't convert to {quant}. Choose one of {choices}."),
            quant=quant,
            choices=", ".join(BYTES_PER_WEIGHT),
        )
    return quant


def convert(source: LlamaSource, name: str, target: Path, quant: str, report: Report) -> None:
    half_precision = target.with_suffix(".f16")
    try:
        with explain_bad_description():
            _write_f16(source, name, half_precision, report)
        if quant == "F16":
            half_precision.replace(target)
        else:
            quantize(half_precision, target, quant, report)
    finally:
        half_precision.unlink(missing_ok=True)


def _write_f16(source: LlamaSource, name: str, target: Path, report: Report) -> None:
    # llama.cpp wants norms and biases in full precision.
    plan = [(t, np.dtype("f2" if len(t.shape) > 1 else "f4")) for t in source.tensors()]
    with closing(gguf.GGUFWriter(target, "llama")) as writer:
        writer.add_name(name)
        writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
        source.describe(writer)
        for tensor, dtype in plan:
            size = math.prod(tensor.shape) * dtype.itemsize
            writer.add_tensor_info(tensor.name, tensor.shape, dtype, size)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        assert writer.fout
        (output,) = writer.fout
        for index, (tensor, dtype) in enumerate(plan):
            report(Progress(Phrase("progress", "Converting"), index / len(plan)))
            # Not the writer's own method, whose numpy call hides that the disk is full.
            writer.write_padding(output, output.tell())
            output.write(np.ascontiguousarray(tensor.read(), dtype).data)
        writer.write_padding(output, output.tell())
