"""A model's projector is found, downloaded, counted and deleted with it, and never another's."""

import hashlib
import json
from dataclasses import replace
from threading import Event as Cancel

import pytest
import tomlkit

from inglenook.core.errors import UserError
from inglenook.library.catalog import catalog, find_reference
from inglenook.library.discovery.pairing import Pairing
from inglenook.library.download.pull import pull
from inglenook.library.hub.references import Reference
from inglenook.library.moving import move_models
from inglenook.library.vision_models import seeing_alternative
from inglenook.processes.child import drain
from tests.support.helpers import listed
from tests.support.seeing_models import projector
from tests.support.shaped_models import Shape, random_model

REPO = "someone/Seer-GGUF"


def model(path, architecture="qwen3vl", width=128):
    path.parent.mkdir(parents=True, exist_ok=True)
    shape = Shape(architecture, layers=1, width=width)
    metadata = {f"{architecture}.rope.dimension_sections": [6, 5, 5, 0]}
    return random_model(path, shape, 1, metadata)


# The model, its neighbours, the projectors, and the one that belongs to the model.
FOLDERS = {
    "a repository": (
        {"Seer-Q4_K_M": {}, "Seer-Q8_0": {}},
        {"mmproj-F32": {}, "mmproj-F16": {}, "mmproj-BF16": {}},
        "mmproj-F16",
    ),
    "by file name": (
        {"Seer-2B-Q4_K_M": {}, "Seer-35B-Q4_K_M": {}},
        {"mmproj-Seer-35B-f16": {}, "seer_2b.mmproj-Q8_0": {}},
        "seer_2b.mmproj-Q8_0",
    ),
    "by the header's name": (
        {"Seer-2B-Q4_K_M": {}, "Other-Q4_K_M": {}},
        {"mmproj-F16": {"name": "Other"}, "mmproj-F16 (1)": {"name": "Seer 2B"}},
        "mmproj-F16 (1)",
    ),
    "a fine-tune": ({"Poet-Q4_K_M": {}}, {"mmproj-Seer-F16": {}}, "mmproj-Seer-F16"),
    "the only one of its width": ({"Seer": {}, "Wide": {"width": 256}}, {"mmproj": {}}, "mmproj"),
    "a quantisation's subfolder": ({"Q8_0/Seer-Q8_0": {}}, {"mmproj-F16": {}}, "mmproj-F16"),
    "another width": ({"Seer": {}}, {"mmproj-Seer": {"width": 256}}, None),
    "a neighbour's": ({"Seer-2B": {}, "Seer-35B": {}}, {"mmproj-Seer-35B": {}}, None),
    "either's": ({"One": {}, "Two": {}}, {"mmproj-model-f16": {}}, None),
    "a model that doesn't see": (
        {"SmolLM2-135M": {"architecture": "llama"}},
        {"mmproj-F16": {"kind": "idefics3", "name": "SmolVLM 256M"}},
        None,
    ),
}


@pytest.mark.parametrize("case", FOLDERS)
def test_pairing(tmp_path, case):
    models, projectors, expected = FOLDERS[case]
    first, *_ = [model(tmp_path / f"{name}.gguf", **given) for name, given in models.items()]
    for name, given in projectors.items():
        projector(tmp_path / f"{name}.gguf", **given)
    (tmp_path / "mmproj-A-damaged-F16.gguf").write_bytes(b"GGUF")
    assert Pairing().projector_for(first) == (expected and tmp_path / f"{expected}.gguf")


@pytest.mark.skipif("sys.platform == 'darwin'", reason="a Mac has other folders")
def test_other_apps_projectors_are_found(user_home, tmp_path):
    studio = model(user_home / ".lmstudio/models/org/repo/Seer.gguf").parent
    cache = user_home / ".cache/huggingface/hub/models--org--repo"
    (cache / "blobs").mkdir(parents=True)
    model(cache / "snapshots/old/Seer.gguf")
    (cache / "snapshots/new").mkdir()
    jan = model(user_home / ".local/share/Jan/data/llamacpp/models/seer/model.gguf").parent
    places = "model_path: llamacpp/models/seer/model.gguf\nmmproj_path: llamacpp/models/seer/eyes"
    (jan / "model.yml").write_text(places)
    store, layers, blobs = user_home / ".ollama/models", [], {}
    (store / "blobs").mkdir(parents=True)
    for kind, write in {"model": model, "projector": projector}.items():
        digest = hashlib.sha256(write(tmp_path / kind).read_bytes()).hexdigest()
        blobs[kind] = (tmp_path / kind).rename(store / f"blobs/sha256-{digest}")
        layers += [
            {"mediaType": f"application/vnd.ollama.image.{kind}", "digest": f"sha256:{digest}"}
        ]
    (store / "manifests/registry/library/seer").mkdir(parents=True)
    (store / "manifests/registry/library/seer/latest").write_text(json.dumps({"layers": layers}))
    expected = {
        "lm-studio": projector(studio / "mmproj-model-f16.gguf"),
        "huggingface-cache": projector(cache / "snapshots/new/mmproj-F16.gguf"),
        "jan": projector(jan / "eyes"),
        "ollama": blobs["projector"],
    }
    found = {each["source"]: each["projector"] for each in listed()}
    assert found == {source: str(path) for source, path in expected.items()}


@pytest.fixture
def files(hub, tmp_path):
    weights, eyes = model(tmp_path / "m").read_bytes(), projector(tmp_path / "p").read_bytes()
    hub.repos[REPO] = {"Seer-Q4_K_M.gguf": weights, "Seer-Q8_0.gguf": weights + bytes(32)}
    hub.repos[REPO] |= {"mmproj-F32.gguf": eyes + bytes(32), "mmproj-F16.gguf": eyes}
    return weights, eyes


def pulled(services, reference):
    return drain(pull(services.library, reference, Cancel()))


def test_a_projector_comes_once_with_its_models_and_goes_with_the_last(services, hub, files):
    first, second = (pulled(services, Reference(REPO, quant)) for quant in ("Q4_K_M", "Q8_0"))
    assert first.projector.read_bytes() == files[1]
    assert second.projector == first.projector
    assert [name for name, _ in hub.downloads if "mmproj" in name] == ["mmproj-F16.gguf"]
    seeing = services.spec_for(first)
    blind = replace(seeing, settings={**seeing.settings, "projector": ()})
    with_it, without = (drain(services.scheduler.estimate(s, Cancel())) for s in (seeing, blind))
    assert with_it.ram_bytes - without.ram_bytes > 30_000_000
    services.library.delete(first)
    assert first.projector.exists()
    services.library.delete(second)
    assert not first.path.parent.exists()


def test_a_model_that_is_here_gets_only_its_projector(services, hub, files, tmp_path):
    elsewhere = model(tmp_path / "theirs/Seer.gguf")
    services.library.watch_folder(elsewhere.parent)
    assert pulled(services, Reference(REPO, "Q4_K_M")).path == elsewhere
    assert hub.downloads == [("mmproj-F16.gguf", 0)]
    assert list(elsewhere.parent.iterdir()) == [elsewhere]
    moving = move_models(
        services.library, services.preferences, services.history, tmp_path / "new", list, Cancel()
    )
    drain(moving)
    assert services.library.models()[0].projector.read_bytes() == files[1]


def test_a_catalog_model_from_an_earlier_version_is_completed(services, hub, files):
    reference = find_reference("qwen3.5-2b")
    model(services.library.folder / reference.repo / reference.file)
    (old,) = services.library.models()
    assert seeing_alternative([old], current=old).id == "qwen3.5-2b"
    assert "without its projector" in str(services.blind_error(services.spec_for(old)))
    hub.refusals[reference.repo], events = (500, ""), []
    assert drain(pull(services.library, reference, Cancel()), events.append) == old
    assert "has no projector" in str(events[-1].phrase)
    hub.refusals.clear()
    hub.repos[reference.repo] = {reference.file: files[0], "mmproj-F16.gguf": files[1]}
    assert pulled(services, reference).sees
    assert hub.downloads == [("mmproj-F16.gguf", 0)]


def test_a_projector_that_the_catalog_pins_must_have_that_hash(
    services, hub, files, tmp_path, monkeypatch
):
    entry = {k: v for k, v in vars(catalog()[-1]).items() if v is not None}
    entry |= {"repo": REPO, "file": "Seer-Q4_K_M.gguf", "sha256": hub.digest(files[0])}
    entry |= {"projector_bytes": len(files[1]), "projector_sha256": "0" * 64}
    (tmp_path / "own.toml").write_text(tomlkit.dumps({"model": [entry]}), "utf-8")
    monkeypatch.setenv("INGLENOOK_CATALOG", str(tmp_path / "own.toml"))
    with pytest.raises(UserError, match=r"mmproj-F16\.gguf .* not the one in our catalog"):
        pulled(services, find_reference(entry["id"]))
    assert not hub.downloads
