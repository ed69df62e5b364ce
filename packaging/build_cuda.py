#!/usr/bin/env python3
"""Builds the CUDA add-on for this system into dist/: ggml's CUDA back end, and NVIDIA's libraries.

It needs micromamba, which fetches the toolkit, CMake, Ninja and a C++ compiler, but no card.
Run it again after a failure, and it carries on.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import build_engine
from installers import cuda
from installers.common import ROOT, Build, add_checksum, run

# The last that supports the GTX 900 and 1000 series.
_TOOLKIT = "12.9"
_PACKAGES = (
    *("cuda-nvcc-impl", "cuda-nvml-dev", "libcublas-dev"),
    *["cuda-driver-dev"] * (sys.platform == "linux"),
)
_NVIDIA_LIBRARIES = (
    "bin/{}64_12.dll" if sys.platform == "win32" else "lib/lib{}.so.12",
    ("cudart", "cublas", "cublasLt"),
)
_OPTIONS = (
    "CMAKE_BUILD_TYPE=Release",
    "BUILD_SHARED_LIBS=ON",
    "GGML_BACKEND_DL=ON",
    "GGML_NATIVE=OFF",
    "GGML_CPU=OFF",
    "GGML_CUDA=ON",
    "GGML_CUDA_NCCL=OFF",  # It would be linked wherever it happens to be installed.
    "CMAKE_BUILD_WITH_INSTALL_RPATH=ON",
    "CMAKE_INSTALL_RPATH=$ORIGIN",
    *(f"LLAMA_BUILD_{part}=OFF" for part in ("COMMON", "TESTS", "TOOLS", "EXAMPLES", "APP")),
)
# Code for the RTX 3000 series, which the driver translates for later cards.
_TRIAL = (
    "CMAKE_CUDA_ARCHITECTURES=80-virtual",
    "GGML_CUDA_FA=OFF",
    "GGML_CUDA_FA_QUANTS=f16-f16",
    "CMAKE_CUDA_FLAGS_RELEASE=-O1 -DNDEBUG --Ofast-compile=max",
)


def toolkit() -> Path:
    prefix = build_engine.cache_folder() / f"cuda-toolkit-{_TOOLKIT}"
    if not all(any(prefix.glob(f"conda-meta/{name}-[0-9]*.json")) for name in _PACKAGES):
        build_engine.conda_install(prefix, f"cuda-version={_TOOLKIT}", *_PACKAGES)
    return prefix


def compile_back_end(pin: str, root: Path, options: tuple[str, ...], jobs: int) -> Path:
    """`root` holds the toolkit's `bin`. Our patches leave CUDA alone, and aren't in the key."""
    digest = hashlib.sha256(repr((pin, _TOOLKIT, options)).encode()).hexdigest()[:12]
    folder = build_engine.cache_folder() / f"cuda-add-on-{digest}"
    if not (source := folder / "src").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            build_engine.patched_source(pin, sys.executable, Path(scratch)).rename(source)
    compiler = shutil.which("nvcc", path=root / "bin")  # Only a bare name is tried with .exe.
    places = (f"CUDAToolkit_ROOT={root}", f"CMAKE_CUDA_COMPILER={compiler}")
    defines = (f"-D{option}" for option in (*options, *(p.replace("\\", "/") for p in places)))
    run("cmake", "-GNinja", "-S", source / "vendor/llama.cpp", "-B", folder / "build", *defines)
    run("cmake", "--build", folder / "build", "--target", "ggml-cuda", "--parallel", jobs)
    return folder / "build/bin" / ("ggml-cuda.dll" if os.name == "nt" else "libggml-cuda.so")


def gather(folder: Path, *, trial: bool, jobs: int) -> None:
    """Fills the folder that goes beside the program."""
    (pin,) = re.findall(r"^llama_cpp_python==.*$", build_engine.PINS.read_text(), re.MULTILINE)
    root = (prefix := toolkit()) / ("Library" if os.name == "nt" else "")
    back_end = compile_back_end(pin, root, _OPTIONS + _TRIAL * trial, jobs)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    pattern, names = _NVIDIA_LIBRARIES
    for library in (back_end, *(root / pattern.format(name) for name in names)):
        shutil.copyfile(library, folder / library.name)
    (folder / "engine-version.txt").write_text(pin.partition("==")[2])
    (folder / "licences.txt").write_text(_licences(prefix, back_end), encoding="utf-8")


def _licences(prefix: Path, back_end: Path) -> str:
    texts = [back_end.parents[2] / "src/vendor/llama.cpp/LICENSE"]
    (record,) = prefix.glob("conda-meta/libcublas-[0-9]*.json")
    unpacked = Path(json.loads(record.read_bytes())["extracted_package_dir"])
    texts += sorted((unpacked / "info/licenses").iterdir())
    return f"\n\n{'=' * 72}\n".join(path.read_text("utf-8", "replace") for path in texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--trial",
        action="store_true",
        help="for testing, never to ship: one architecture, no flash attention, not optimised",
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="compilers at once")
    options = parser.parse_args()
    if missing := [tool for tool in ("micromamba", "cmake", "ninja") if not shutil.which(tool)]:
        sys.exit(f"These tools are missing: {', '.join(missing)}")
    work = build_engine.cache_folder() / "cuda-installer"
    gather(work / "cuda", trial=options.trial, jobs=options.jobs)
    (output := ROOT / "dist" / ("trial" if options.trial else "")).mkdir(
        parents=True, exist_ok=True
    )
    for package in cuda.package(Build(work, output)):
        add_checksum(package)


if __name__ == "__main__":
    try:
        main()
    except (build_engine.BuildError, subprocess.CalledProcessError) as error:
        # A command's own text could hold a signing password.
        sys.exit(str(error) if isinstance(error, build_engine.BuildError) else "A step failed.")
