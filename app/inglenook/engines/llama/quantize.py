"""Rewrites a GGUF file's weights in fewer bits."""

import ctypes
import os
import re
from pathlib import Path

import llama_cpp

from inglenook.core.errors import UserError
from inglenook.core.events import Progress
from inglenook.core.phrases import Phrase
from inglenook.engines.cores import usable_cores
from inglenook.engines.interface import Report
from inglenook.engines.llama.native_log import listening, start_backend


def quantize(source: Path, target: Path, quant: str, report: Report) -> None:
    def on_line(line: str) -> None:
        if match := re.match(r"\[ *(\d+)/ *(\d+)\]", line):
            label = Phrase("progress", "Compressing to {quant}").fill(quant=quant)
            report(Progress(label, int(match[1]) / int(match[2])))

    start_backend()
    params = llama_cpp.llama_model_quantize_default_params()
    params.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{quant}")
    params.nthread = usable_cores()
    with listening(on_line) as errors:
        failed = llama_cpp.llama_model_quantize(
            os.fsencode(source), os.fsencode(target), ctypes.pointer(params)
        )
    if failed:
        raise UserError(
            Phrase(
                "errors",
                "Compressing the model failed ({reason}). Check that the disk has free space "
                "and try again.",
            ),
            reason=errors[-1] if errors else "?",
        )
