"""Converting a folder and quantising a file, so that a result appears whole or not at all."""

from collections.abc import Generator
from dataclasses import replace
from itertools import count
from pathlib import Path
from threading import Event as Cancel

from inglenook.core.errors import explain_file_errors
from inglenook.core.events import Event, Notice, Progress
from inglenook.core.files.atomic import publish, scratch_folder, sole_writer, with_retries
from inglenook.core.files.outputs import check_output
from inglenook.core.phrases import Phrase
from inglenook.engines.files.gguf_header import check_model, shards
from inglenook.engines.files.quants import BYTES_PER_WEIGHT, QuantOptions
from inglenook.library.conversion.files import check_safetensors, projector_beside
from inglenook.library.disk import check_space
from inglenook.library.download.staging import check_plugged_in
from inglenook.library.hub.references import local_names
from inglenook.library.installed import Library
from inglenook.library.local_model import LocalModel
from inglenook.processes.calls import Call
from inglenook.processes.child import run_in_child

_PROJECTOR_MADE = Phrase(
    "notices", "Its projector, for pictures, is {path}. Keep the two together."
)


def make_gguf(
    source: Path, target: Path, options: QuantOptions, cancel: Cancel
) -> Generator[Event, None, Path]:
    """`source` is a folder of safetensors, or a GGUF file. Returns the result's first file."""
    source, target = source.absolute(), target.absolute()
    yield Progress(Phrase("progress", "Reading the model"))
    with explain_file_errors(target):
        for output in _outputs(source, target, options):
            check_output(output, _inputs(source), is_model=True)
        with sole_writer(target) as real, scratch_folder(real) as work:
            yield from run_in_child(_make, source, work / real.name, options, cancel=cancel)
            if (projector := projector_beside(work / real.name)) in work.iterdir():
                check_output(beside := projector_beside(target), _inputs(source), is_model=True)
                publish(projector, beside)
                yield Notice(_PROJECTOR_MADE.fill(path=beside))
            made = sorted(work.iterdir())
            for path in reversed(made):  # The first file of several says that all are there.
                publish(path, real.with_name(path.name))
    return target if made[0].name == real.name else real.with_name(made[0].name)


def _inputs(source: Path) -> list[Path]:
    if source.is_dir():  # An earlier result may be among them, and may be replaced.
        return [path for path in source.iterdir() if path.suffix.lower() != ".gguf"]
    return list(shards(source))


def _outputs(source: Path, target: Path, options: QuantOptions) -> list[Path]:
    if not options.keep_split:
        return [target]
    stem = (real := target.resolve()).name.removesuffix(".gguf")
    return [target, *shards(real.with_name(f"{stem}-00001-of-{len(shards(source)):05}.gguf"))]


def make_in_library(
    library: Library, source: Path, name: str, options: QuantOptions, cancel: Cancel
) -> Generator[Event, None, LocalModel]:
    folder = library.folder / "Converted"
    with explain_file_errors(folder):
        check_plugged_in(library.folder)
        folder.mkdir(exist_ok=True)
        taken = [path.name.lower() for path in folder.iterdir()]
    name = local_names(name)[1][:100].replace(" ", "-")
    stems = (f"{name}{f'-{n}' * (n > 1)}-{options.quant}" for n in count(1))
    stem = next(s for s in stems if not any(other.startswith(s.lower()) for other in taken))
    made = yield from make_gguf(source, folder / f"{stem}.gguf", options, cancel)
    projector = None if source.is_dir() else library.find(str(source)).projector
    return library.given_projector(library.find(str(made)), projector)


def _make(call: Call, source: Path, target: Path, options: QuantOptions) -> None:
    from wakepy import keep

    with explain_file_errors(source), keep.running(on_fail="pass"):
        (_convert if source.is_dir() else _quantize)(call, source, target, options)


def _convert(call: Call, folder: Path, target: Path, options: QuantOptions) -> None:
    from inglenook.library.conversion.convert import convert
    from inglenook.library.conversion.encoder import source_in

    check_safetensors(folder, (path.name for path in folder.iterdir()))
    source = source_in(folder)
    quantised = 0 if options.quant == "F16" else BYTES_PER_WEIGHT[options.quant]
    check_space(target.parents[1], int(source.count_weights() * (2 + quantised)))
    result = target.with_name("result.gguf")  # A fixed name, distinct from the scratch file's.
    convert(source, folder.name, result, replace(options, keep_split=False), call.report)
    if source.projector:
        with_retries(projector_beside(result).replace, projector_beside(target))
    with_retries(result.replace, target)


def _quantize(call: Call, source: Path, target: Path, options: QuantOptions) -> None:
    from inglenook.engines.llama.quantize import quantize

    weights = sum(tensor.weights for tensor in check_model(source).tensors)
    check_space(target.parents[1], int(weights * BYTES_PER_WEIGHT[options.quant]))
    first, *others = shards(source)
    options = replace(options, keep_split=options.keep_split and bool(others))
    if options.keep_split:
        target = target.with_name(target.name.removesuffix(".gguf"))
    quantize(first, target, options, call.report)
