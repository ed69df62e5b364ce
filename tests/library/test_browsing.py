"""Searching the hub, reading a repository, tokens, the mirror and proxies."""

import json
from contextlib import closing
from threading import Event as Cancel

import pytest

from inglenook.core.errors import HubUnreachableError, TokenNeededError
from inglenook.core.phrases import Phrase
from inglenook.library.download.meter import Meter
from inglenook.library.hub.listings import preselect
from inglenook.library.hub.queries import describe_repository, save_token, search_hub
from inglenook.library.hub.references import Reference
from inglenook.markup.model_card import card_html
from tests.support.helpers import inglenook
from tests.support.hub import TOKEN, Hub
from tests.support.safetensors_folders import write_folder
from tests.support.shaped_models import add_on

REPO = "maker/Tea-GGUF"


def describe(mirror=False):
    return describe_repository(Reference(REPO), mirror, Cancel())


@pytest.fixture
def tea(hub, hello_model):
    hub.repos[REPO] = {"README.md": b"# Tea", "tea-Q4_K_M.gguf": hello_model.read_bytes()}


def test_search_leaves_out_what_cannot_chat(hub, tea):
    hub.repos |= {"maker/tea-embedder": {}, "maker/coffee": {}}
    hub.facts = {
        REPO: {"downloads": 7, "tags": ["gguf", "license:mit"]},
        "maker/tea-embedder": {"pipeline_tag": "sentence-similarity"},
    }
    (hit,) = search_hub("tea", False, Cancel())
    assert hit.repo == REPO
    assert hit.downloads == 7
    assert hit.licence == "mit"


def test_a_search_that_gets_no_answer_ends(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
    hub.silent = True
    with pytest.raises(HubUnreachableError, match="timed out"):
        search_hub("tea", False, Cancel())


def test_the_librarys_retries_do_not_prolong_that(hub, monkeypatch):
    monkeypatch.setattr("inglenook.library.hub.queries._PATIENCE_S", 1)
    hub.silent = True
    with pytest.raises(HubUnreachableError, match="no answer in 1 s"):
        search_hub("tea", False, Cancel())


def test_quantisations_are_listed_and_a_sensible_one_preselected(hub, tea, hello_model):
    sizes = {
        "tea-Q2_K.gguf": 3e9,
        "tea-Q3_K_M.gguf": 4e9,
        "tea-Q4_K_M.gguf": 5e9,
        "Q8_0/tea-00001-of-00002.gguf": 5e9,
        "Q8_0/tea-00002-of-00002.gguf": 4e9,
        "tea-F16-00001-of-00002.gguf": 9e9,
        "mmproj-F16.gguf": 1e9,
    }
    hub.repos[REPO] |= dict.fromkeys(sizes, hello_model.read_bytes())
    hub.claimed_size = {name: int(size) for name, size in sizes.items()}
    listing = describe()
    assert [(o.label, o.size / 1e9, o.parts) for o in listing.offers] == [
        ("Q2_K", 3, 1),
        ("Q3_K_M", 4, 1),
        ("Q4_K_M", 5, 1),
        ("Q8_0", 9, 2),
    ]
    assert listing.warning is None
    assert listing.card_html == "<h1>Tea</h1>\n"
    assert hub.downloads == []
    for room, label in ((20e9, "Q4_K_M"), (4.5e9, "Q3_K_M"), (1e9, "Q2_K")):
        assert (
            preselect(listing.offers, lambda s, room=room: "fits" if s < room else "tight").label
            == label
        )


@pytest.mark.parametrize("quant", ["Q4_K_M", "Q6_K", "Q8_0"])
def test_a_conversion_is_about_as_large_as_was_offered(hub, tmp_path, quant):
    folder = write_folder(tmp_path / "st")
    hub.repos[REPO] = {path.name: path.read_bytes() for path in folder.iterdir()}
    (offered,) = (offer.size for offer in describe().offers if offer.label == quant)
    inglenook("convert", folder, "-o", made := tmp_path / "m.gguf", "--quant", quant)
    assert offered == pytest.approx(made.stat().st_size, rel=0.06)


def test_what_will_not_run_is_marked_before_the_download(hub, tmp_path, hello_model):
    hub.repos[REPO] = {"m.gguf": add_on(tmp_path / "m.gguf", "unheard-of", {}).read_bytes()}
    assert "unheard-of" in str(describe().warning)
    assert hub.downloads == []
    hub.repos[REPO] = {"m.gguf": hello_model.read_bytes()}
    hub.facts[REPO] = {"gguf": {"architecture": "unheard-of"}}
    assert "can't run the architecture “unheard-of”" in inglenook("pull", REPO).stderr
    hub.repos[REPO] = {p.name: p.read_bytes() for p in write_folder(tmp_path / "st").iterdir()}
    assert [offer.reference.quant for offer in describe().offers][-2:] == ["Q8_0", "F16"]
    hub.repos[REPO]["config.json"] = json.dumps({"architectures": ["T5Model"]}).encode()
    assert "T5Model" in str(describe().obstacle)
    assert not any(name.endswith(".safetensors") for name, _ in hub.downloads)


def test_a_token_opens_a_gated_repository_and_goes_nowhere_else(hub, mirror, tea, user_home):
    hub.gated = mirror.gated = {REPO}
    mirror.repos = hub.repos
    assert isinstance(describe().obstacle, TokenNeededError)
    for bad in ("hf_bad", "two\nlines", ""):
        with pytest.raises(TokenNeededError, match="doesn't accept"):
            save_token(bad, Cancel())
    save_token(TOKEN, Cancel())
    assert not (user_home / ".cache/huggingface/token").exists()  # That one is for huggingface.co.
    assert describe().obstacle is None
    assert "never sent to a mirror" in str(describe(mirror=True).obstacle)
    with closing(Hub()) as file_server:
        hub.file_server, file_server.repos = file_server, hub.repos
        inglenook("pull", REPO)
    assert file_server.tokens == {None}
    assert mirror.tokens == {None}


def test_an_unreachable_hub_offers_the_mirror(hub, mirror, tea, monkeypatch):
    mirror.repos = hub.repos
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    hub.close()
    assert f"--mirror to download from {mirror.url}" in inglenook("pull", REPO, status=1).stderr
    assert inglenook("pull", REPO, "--mirror").stdout.endswith("tea-Q4_K_M.gguf\n")
    assert mirror.tokens == {None}


def test_the_systems_proxy_is_used(hub, tea, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "http://hub.invalid")
    monkeypatch.setenv("http_proxy", hub.url)  # It serves a whole address as it does a path.
    monkeypatch.setenv("all_proxy", "socks://proxy.invalid:1080")
    assert inglenook("pull", REPO).stdout.endswith("tea-Q4_K_M.gguf\n")


def test_a_model_card_keeps_its_text_and_loads_nothing():
    html = card_html(
        "---\r\nlicense: mit\r\n---\r\n<div style='x'><img src='b.png'>Tea &lt;b&gt;</div>\n\n"
        "<script>alert(1)</script>\n\n![logo](a.png) [docs](https://example.org) `<i>`"
    )
    assert [text for text in ("license", "<img", "alert", "style", ".png") if text in html] == []
    assert [
        t for t in ("Tea &lt;b&gt;", 'href="https://example.org"', "&lt;i&gt;") if t not in html
    ] == []


def test_the_meter_gives_speed_and_time_left():
    meter = Meter(Phrase.verbatim("Getting"), 10**9, iter([0, 0.01, 2, 60]).__next__)
    readings = [meter.read(done) for done in (500e6, 501e6, 504e6, 505e6)]
    assert [reading and str(reading.label) for reading in readings] == [
        "Getting: 500 MB of 1.0 GB",
        None,
        "Getting: 504 MB of 1.0 GB  ·  2 MB/s  ·  4 min left",
        "Getting: 505 MB of 1.0 GB",
    ]


def test_a_cards_text_after_a_style_sheet_is_kept():
    assert card_html("<div><style>p {}</style>Tea</div>") == "<p>Tea</p>"
