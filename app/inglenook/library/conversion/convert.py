"""Writes the GGUF file. Call this only in a child process: it loads llama.cpp."""

import math
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

import gguf
import numpy as np

from inglenook.core.errors import UserError
from inglenook.core.events import Progress, Report
from inglenook.core.files.atomic import with_retries
from inglenook.core.phrases import Phrase
from inglenook.core.settings.table import resolve_model
from inglenook.engines.files.gguf_header import check_model
from inglenook.engines.files.quants import QuantOptions
from inglenook.engines.llama.load.dry_run import measure
from inglenook.engines.llama.quantize import quantize
from inglenook.library.conversion.files import projector_beside, scratch_for
from inglenook.library.conversion.safetensors import PlannedTensor
from inglenook.library.conversion.source import Source, explain_bad_description


def convert(source: Source, name: str, target: Path, options: QuantOptions, report: Report) -> None:
    """A model that sees gets its projector, at half precision, at `projector_beside(target)`."""
    half_precision = scratch_for(target)
    try:
        with explain_bad_description():
            if projector := source.projector:
                tensors, path = projector.tensors(source.stored_tensors()), projector_beside(target)
                _write_f16("clip", projector.describe, tensors, name, path, report)
            tensors = source.tensors()
            _write_f16(source.architecture, source.describe, tensors, name, half_precision, report)
        _check_loadable(half_precision)
        if options.quant == "F16":
            with_retries(half_precision.replace, target)
        else:
            quantize(half_precision, target, options, report)
    finally:
        half_precision.unlink(missing_ok=True)


def _write_f16(
    architecture: str,
    describe: Callable[[gguf.GGUFWriter], None],
    tensors: Iterable[PlannedTensor],
    name: str,
    target: Path,
    report: Report,
) -> None:
    # llama.cpp wants norms and biases in full precision.
    plan = [
        (t, np.dtype("f4" if len(t.shape) == 1 or t.needs_full_precision else "f2"))
        for t in tensors
    ]
    with closing(gguf.GGUFWriter(target, architecture)) as writer:
        writer.add_name(name)
        writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
        describe(writer)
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
            for rows in tensor.read():
                with np.errstate(over="raise"):
                    output.write(np.ascontiguousarray(rows, dtype).data)
        writer.write_padding(output, output.tell())


def _check_loadable(path: Path) -> None:
    try:
        measure(path, check_model(path), resolve_model())
    except UserError as error:
        raise UserError(
            Phrase(
                "errors",
                "The weights don't match the model's configuration ({reason}). Download them "
                "again, or look for a GGUF version.",
            ),
            reason=error.phrase.values.get("reason", "?"),
        ) from error
