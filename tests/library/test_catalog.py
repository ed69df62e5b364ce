"""The catalog's data, its pins, and what is recommended from it."""

import hashlib
import json
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path
from threading import Event as Cancel

import jsonschema
import pytest

from inglenook.core.errors import UserError
from inglenook.core.events import Notice
from inglenook.core.files.folders import bundled
from inglenook.core.settings.table import resolve_chat
from inglenook.engines.hardware.devices import Device
from inglenook.engines.llama.load.dry_run import knows_architecture
from inglenook.library.catalog import catalog, find_reference
from inglenook.library.download.pull import pull
from inglenook.library.hub.references import quant_in
from inglenook.library.recommending import Computer, recommend
from inglenook.processes.child import drain
from tests.support.helpers import inglenook
from tests.support.hub import COMMIT
from tests.support.real_models import SMALL_REPO

DATA = bundled("models_catalog") / "models.toml"
GB = 10**9


def test_the_catalog_meets_its_schema():
    schema = json.loads(DATA.with_name("schema.json").read_bytes())
    data = tomllib.loads(DATA.read_text(encoding="utf-8"))
    jsonschema.validate(data, schema)
    del data["model"][-1]["sha256"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(data, schema)


def test_the_entries_agree_with_the_rest_of_the_app():
    assert len({entry.id for entry in catalog()}) == len(catalog())
    assert {"smollm2-135m", "smollm2-360m", "qwen3.5-2b"} <= {entry.id for entry in catalog()}
    for entry in catalog():
        assert find_reference(entry.repo).repo == entry.repo
        assert not entry.file or quant_in(entry.file) == entry.quant
        assert entry.sampling.items() <= resolve_chat(entry.sampling).items()
        assert knows_architecture(entry.architecture)
    assert not knows_architecture("unheard-of")


def computer(free, cores, *gpus, disk=500):
    return Computer([Device("CPU", "cpu", (free + 3) * GB, free * GB), *gpus], cores, disk * GB)


@pytest.mark.parametrize(
    ("machine", "language", "offers"),
    [
        (computer(0.4, 2), "zh", ("qwen3-0.6b", None)),
        (computer(0.4, 2), "en", ("smollm2-135m", None)),
        (computer(20, 2), "zh", ("qwen3.5-2b", "qwen3-0.6b")),
        (computer(11, 8), "en", ("qwen3.5-4b", "qwen3-0.6b")),
        (computer(11, 8, disk=2), "en", ("qwen3.5-2b", "qwen3-0.6b")),
        (computer(11, 8, Device("GPU", "gpu", 8 * GB, 7 * GB)), "en", ("qwen3.5-9b", "qwen3-0.6b")),
        (computer(28, 8), "en", ("gemma-4-26b", "qwen3-0.6b")),
        (computer(28, 8), "zh", ("glm-4.7-flash", "qwen3-0.6b")),
    ],
)
def test_the_recommendation_follows_memory_speed_disk_and_language(machine, language, offers):
    assert tuple(entry and entry.id for entry in recommend(machine, language)) == offers


@pytest.fixture
def pinned(hub, hello_model):
    data = hello_model.read_bytes()
    reference = replace(find_reference("qwen3.5-2b"), sha256=hashlib.sha256(data).hexdigest())
    hub.repos[reference.repo] = {reference.file: data}
    return reference


def pulled(services, reference, **options):
    events = []
    model = drain(pull(services.library, reference, Cancel(), **options), events.append)
    return model, [str(event.phrase) for event in events if isinstance(event, Notice)]


def test_a_lost_revision_and_a_moved_file_are_followed_by_hash(services, hub, pinned, hello_model):
    hub.lost_revisions.add(pinned.revision)
    hub.repos[pinned.repo] = {
        "a-Q4_K_M.gguf": bytes(200_000),
        "new/b-Q4_K_M.gguf": hello_model.read_bytes(),
    }
    model, notices = pulled(services, pinned)
    assert model.path.name == "b-Q4_K_M.gguf"
    assert notices == []
    hub.refusals[pinned.repo] = (500, "")
    assert pulled(services, pinned)[0] == model
    sampling = services.sampling_for(model, {"top_k": 5})
    assert sampling["top_p"] == 0.8
    assert sampling["top_k"] == 5


@pytest.mark.parametrize("as_mirror", [False, True])
def test_a_changed_file_is_taken_from_no_mirror(services, hub, mirror, pinned, as_mirror):
    mirror.repos, outdated = hub.repos, replace(pinned, sha256="0" * 64)
    with pytest.raises(UserError, match="not the one in our catalog"):
        pulled(services, outdated, mirror=as_mirror)
    assert mirror.downloads == []
    assert hub.downloads == []


@pytest.mark.parametrize("name", ["qwen3.5-2b", "unsloth/Qwen3.5-2B-GGUF"])
def test_the_hash_counts_however_the_file_is_named(hub, pinned, name):
    assert "not the one in our catalog" in inglenook("pull", name, status=1).stderr


@pytest.mark.parametrize("changed", ["tokenizer_config.json", "model.safetensors"])
def test_a_converted_entry_has_hashes_too(hub, real_sources, changed):
    hub.repos[SMALL_REPO] = real_sources | {changed: real_sources[changed][:200_000] + b" "}
    refusal = inglenook("pull", "smollm2-135m", status=1).stderr
    assert f"{changed} at {hub.url} is not the one in our catalog" in refusal


def test_a_mirror_cannot_offer_a_gguf_in_the_place_of_pinned_sources(hub, hello_model):
    hub.repos[SMALL_REPO] = {"m-Q8_0.gguf": hello_model.read_bytes()}
    assert "not the one in our catalog" in inglenook("pull", "smollm2-135m", status=1).stderr


@pytest.mark.parametrize("text", ["[[model", "model = 3", "[[model]]\nid = 'a'", "model = []"])
def test_a_broken_catalog_is_named(tmp_path, monkeypatch, text):
    (file := tmp_path / "mine.toml").write_text(text)
    monkeypatch.setenv("INGLENOOK_CATALOG", str(file))
    with pytest.raises(UserError, match="is not a catalog"):
        catalog()


@pytest.mark.slow
def test_the_maintainers_command_finds_and_mends_differences(hub, pinned, tmp_path):
    (entry,) = (part for part in DATA.read_text("utf-8").split("[[model]]") if pinned.repo in part)
    (file := tmp_path / "models.toml").write_text(f"# Kept.\n[[model]]{entry}", "utf-8")

    def verify(*flags):
        script = Path(__file__).parents[2] / "packaging" / "verify_catalog.py"
        done = subprocess.run([sys.executable, script, "--file", file, *flags], capture_output=True)
        return done.returncode, done.stdout.decode().replace("\r\n", "\n")

    status, report = verify()
    assert status == 1
    assert f"-> {pinned.sha256}" in report
    assert "qwen35 -> llama" in report
    assert verify("--write")[0] == 0
    assert verify() == (0, "qwen3.5-2b: as listed\n")
    assert "# Kept." in (text := file.read_text("utf-8"))
    assert COMMIT in text
    hub.gated.add(pinned.repo)
    assert verify("--write")[0] == 1
