"""For `fuzz`: each of our parsers of files, as a function that tries it on one seeded input."""

import io
import json
from pathlib import Path

import openpyxl
import PIL.Image
from openpyxl.comments import Comment

from inglenook.chat.batch.lines import Batch
from inglenook.chat.batch.questions import Questions
from inglenook.chat.preset_files import holds_presets, import_presets
from inglenook.core.errors import UserError
from inglenook.core.messages import Attachment
from inglenook.documents.extraction import read_file
from inglenook.documents.gitignore import rules_of
from inglenook.documents.limits import Budget
from inglenook.documents.passages import passages_of
from inglenook.documents.unrounded import put_back
from inglenook.engines.files.detection import check_files
from inglenook.engines.files.projectors import check_projector
from inglenook.engines.llama.kv import prefix_files
from inglenook.library.conversion.safetensors import list_tensors
from inglenook.library.discovery.manifests import jan_models, ollama_models
from inglenook.library.discovery.ollama_layers import recipe_of
from inglenook.library.file_facts import read_facts, read_opening_facts
from inglenook.storage.exporters.export import FORMATS
from inglenook.storage.importers.importing import import_files
from inglenook.storage.preference_shapes import SHAPES, usable_part, with_the_rest
from inglenook.tools.servers import mcp_json
from tests.faults.mutations import changed_json, changed_markup, changed_text, on_changed_bytes
from tests.storage import test_import_calls as with_calls
from tests.storage.test_released_formats import RELEASED
from tests.support import cards, documents, exports
from tests.support.ctranslate_models import scripted_ctranslate
from tests.support.ggml_models import scripted_ggml
from tests.support.safetensors_folders import write_folder
from tests.support.seeing_models import projector
from tests.support.tiny_models import scripted_model

PAGE = (
    '<title>T</title><base href="/a/"/><style>.c{vertical-align:super}</style><nav>x</nav>'
    "<h2>H</h2>"
    '<ol start="3"><li value="9">a<span class="c">6</span></li></ol><pre>b</pre><img alt="c"/>'
    '<table><tr><td rowspan="2" colspan="2">d</td></tr><tr><td><a href="e">f</a></td></tr></table>'
    '<math><mfrac><mn>1</mn><mi>y</mi></mfrac></math><input type="text" value="g"/>'
)
_RTF = (
    r"{\rtf1\ansi\ansicpg936{\fonttbl{\f0 SimSun;}{\f1\fcharset2 Symbol;}}{\header H\par}"
    r"\f0 \'c4\'e3"
    r"\uc1\u233?{\super 6}{\deleted 8}\v b\v0{\*\atnauthor A}\chatn{\*\annotation C}{\f1 m}"
    r"{\*\shppict{\pict\bin2 ab}}{\listtext 2.\tab}Q\par{\footnote\pard N}}"
)
_WORD = (
    '<w:p><w:pPr><w:pStyle w:val="ListNumber"/><w:numPr><w:ilvl w:val="0"/><w:numId w:val="5"/>'
    '</w:numPr></w:pPr><w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>a</w:t>'
    '<w:sym w:font="Symbol" w:char="F06D"/></w:r><w:del><w:r><w:delText>b</w:delText></w:r></w:del>'
    '</w:p><w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr><w:p><w:r><w:t>c</w:t></w:r>'
    "</w:p></w:tc></w:tr></w:tbl>"
)
_OPEN_SHEET = (
    '<office:spreadsheet><table:table table:name="R">'
    '<table:table-row table:number-rows-repeated="2">'
    '<table:table-cell office:value-type="float" office:value="0.075" '
    'table:number-columns-repeated="2"><text:p>7<text:s text:c="2"/>%</text:p></table:table-cell>'
    "</table:table-row></table:table></office:spreadsheet>"
)
_OPEN_TEXT = (
    '<office:text><text:h text:outline-level="2">H</text:h><text:list><text:list-item '
    'text:start-value="3"><text:p>a<text:s text:c="2"/><office:annotation><text:p>b</text:p>'
    "</office:annotation></text:p></text:list-item></text:list></office:text>"
)
_DRAWING = (
    "BT /F 9 Tf 20 700 Td (Tea 10) Tj 4 Ts (6) Tj 300 0 Td (right) Tj -300 -12 Td (left) Tj ET"
)
_NOTEBOOK = {
    "cells": [
        {"cell_type": "markdown", "source": ["# Tea\n"]},
        {"cell_type": "code", "source": "a()", "outputs": [{"data": {"text/plain": ["42"]}}]},
    ],
    "metadata": {"language_info": {"name": "python"}},
}
_SERVERS = {
    "a": {
        "command": "uvx",
        "args": ["--key", "${env:HOME}"],
        "env": {"API_KEY": "k"},
        "timeout": 9,
    },
    "b": {"url": "https://example.org/mcp?token=t", "headers": {"A": "b"}, "type": "sse"},
}
_LINE = {"messages": [{"role": "user", "content": "Hi"}], "stop": ["a"], "logit_bias": {"5": 1}}


def _encoded(text):
    return text.encode(errors="replace")


def models(folder, _services):
    write_folder(folder / "weights")
    prefix_files.write_checked(cache := folder / "a.kv", b'[[1, 2], [["whole", 2, 0]], 0, 2, 0, 0]')
    (manifest := folder / "manifests/host/library/name/tag").parent.mkdir(parents=True)
    layer = {"mediaType": "application/vnd.ollama.image.model", "digest": "sha256:" + "0" * 64}

    def facts(path):
        read_opening_facts(path), read_facts(path), check_files(path)

    def other_apps(rng):
        manifest.write_text(json.dumps(changed_json({"layers": [layer], "config": layer}, rng)))
        text = changed_text("name: A\nmodel_path: m.gguf\nmmproj_path: p\nembedding: false\n", rng)
        (folder / "weights/model.yml").write_bytes(_encoded(text))
        list(ollama_models(folder, "ollama")), jan_models(folder / "weights", folder, "jan")

    def layers(rng):
        given = {"params": {"num_ctx": 99, "repeat_last_n": -1, "stop": ["a"], "top_k": 1}}
        given |= {"messages": [{"role": "user", "content": "Hi"}]}
        recipe_of({kind: json.dumps(changed_json(value, rng)) for kind, value in given.items()})

    return {
        "GGUF": on_changed_bytes(scripted_model(folder / "m.gguf"), facts),
        "projectors": on_changed_bytes(projector(folder / "p.gguf"), check_projector),
        "ggml": on_changed_bytes(scripted_ggml(folder / "m.bin"), facts),
        "CTranslate2": on_changed_bytes(
            scripted_ctranslate(folder / "ct2") / "model.bin", lambda path: facts(path.parent)
        ),
        "safetensors": on_changed_bytes(next(folder.glob("weights/*.safetensors")), list_tensors),
        "other apps' manifests": other_apps,
        "Ollama's layers": layers,
        "saved caches": on_changed_bytes(cache, prefix_files.read_index),
    }


def attachments(folder, _services):
    def read(name, data):
        for file in read_file(path := Path(name), "", data, Budget(path), with_pictures=True):
            if isinstance(file, Attachment):
                file.text.encode(), put_back(file), list(passages_of(file, 100))

    def package(name, parts, *wanted):
        names = [part for part in parts if any(word in part for word in wanted)]

        def attempt(rng):
            source = parts[part := rng.choice(names)]
            changed = changed_markup(source if isinstance(source, str) else source.decode(), rng)
            read(name, documents.archive(io.BytesIO(), parts | {part: changed}).getvalue())

        return attempt

    def open_document(kind, body):
        names = ("office", "text", "table")
        spaces = (f"xmlns:{n}='urn:oasis:names:tc:opendocument:xmlns:{n}:1.0'" for n in names)
        root = f"office:document-content {' '.join(spaces)}"
        content = f"<{root}><office:body>{body}</office:body></office:document-content>"
        parts = {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content}
        return package("a.odf", parts, "content")

    def pdf(rng):
        note = "/Subtype /Text /Rect [20 690 90 710] /Contents (Why) /T (Ann)"
        field = "/Subtype /Widget /FT /Tx /Rect [20 600 90 620] /T (Name) /V (Ada)"
        sources = [_DRAWING, note, field]
        at = rng.randrange(len(sources))
        sources[at] = changed_text(sources[at], rng).encode("latin-1", "replace").decode("latin-1")
        read("a.pdf", documents.drawn_pdf(folder / "a.pdf", *sources).read_bytes())

    sheet = (book := openpyxl.Workbook()).active
    for column, code in enumerate(("0.0%", '"€"#,##0.00;(0)', "[h]:mm", "yyyy-mm-dd", "# ?/?"), 1):
        sheet.cell(1, column, 1234.567).number_format = code
    sheet.append(["茶", "=A1*2", True])
    sheet["A1"].comment = Comment("Why", "Ann")
    sheet.merge_cells("A3:B4")
    book.save(folder / "a.xlsx")
    word = documents.parts_in(documents.word_of(folder / "a.docx", _WORD))
    word |= {name: "<styles/>" for name in word if "styles" in name}  # They are slow to parse.
    epub = {
        "META-INF/container.xml": '<container><rootfile full-path="b.opf"/></container>',
        "b.opf": '<package><item id="a" href="a.html"/><itemref idref="a"/></package>',
        "a.html": PAGE,
    }
    (tags := PIL.Image.Exif())[0x0112] = 6  # Turned a quarter.
    pictures = [folder / f"a.{kind}" for kind in ("png", "jpg", "webp", "gif", "bmp", "tif")]
    for path in pictures:
        PIL.Image.linear_gradient("L").resize((9, 7)).convert("RGB").save(path, exif=tags)
    pictures = [on_changed_bytes(p, lambda p: read(p.name, p.read_bytes())) for p in pictures]
    return {
        "Word": package("a.docx", word, "document.xml", "numbering"),
        "Excel": package(
            "a.xlsx", documents.parts_in(folder / "a.xlsx"), "sheet", "styles", "book"
        ),
        "PowerPoint": package(
            "a.pptx",
            documents.parts_in(documents.slides(folder / "a.pptx")),
            "lide1",
            "presentation",
        ),
        "OpenDocument text": open_document("text", _OPEN_TEXT),
        "OpenDocument sheets": open_document("spreadsheet", _OPEN_SHEET),
        "EPUB": package("a.epub", epub, "."),
        "RTF": lambda rng: read("a.rtf", _encoded(changed_text(_RTF, rng))),
        "web pages": lambda rng: read("a.html", _encoded(changed_markup(PAGE, rng))),
        "notebooks": lambda rng: read("a.ipynb", json.dumps(changed_json(_NOTEBOOK, rng)).encode()),
        "PDF": pdf,
        "pictures": lambda rng: rng.choice(pictures)(rng),
        "declared encodings": lambda rng: read(
            "a.txt",
            changed_text('<?xml encoding="GBK"?>\n# coding: koi8-r\n绿茶', rng).encode(
                "gbk", "replace"
            ),
        ),
    }


def imports(folder, services):
    model = services.library.find(str(scripted_model(folder / "batch.gguf")))
    chats = [with_calls.chatgpt(), with_calls.claude(), with_calls.lm_studio()]
    chats += [with_calls.open_webui(), with_calls.open_webui_items(), exports.open_webui_chat()]
    for version in "23":
        chats += json.loads((RELEASED / version / "export.json").read_bytes())
    presets = [
        cards.card(2, system_prompt="{{original}}", alternate_greetings=["Hi"]),
        {"inglenook_presets": 1, "presets": [{"name": "A", "stop": ["a"], "speaker": "B"}]},
        {"name": "C", "inference_params": {"temp": 0.5, "antiprompt": ["a"]}},
        {"operation": {"fields": [{"key": "llm.prediction.temperature", "value": 1}]}},
    ]

    def import_chats(text):
        history = services.history
        (file := folder / "chats.json").write_bytes(_encoded(text))
        try:
            import_files(history, [file], lambda _progress: None)
            for kind in ("json", "md"):
                "".join(FORMATS[kind](history, history.chats.all())).encode()
        finally:
            with history.transaction(write=True) as db:
                db.execute("DELETE FROM chat")

    def import_preset(path):
        holds_presets(path)
        for line in import_presets(services.preferences, [path], str).lines():
            str(line)
        services.preferences.set("presets", {})

    def preset(rng):
        (path := folder / "preset.json").write_text(
            json.dumps(changed_json(rng.choice(presets), rng))
        )
        import_preset(path)

    def batch_file(rng):
        name, text = rng.choice(
            (
                ("a.csv", 'id;prompt;seed\n1;"a\n""b""";2\n'),
                ("a.json", '["a", {"prompt": "b", "n": 1.5}]'),
            )
        )
        file = io.BufferedReader(io.BytesIO(_encoded(changed_text(text, rng))))
        for _, line in Questions(file, Path(name), "utf-8", plain=False):
            if not isinstance(line, UserError):
                Batch(services, model, {})._read(line)

    return {
        "chat exports": lambda rng: import_chats(
            json.dumps([changed_json(rng.choice(chats), rng)])
        ),
        "broken JSON": lambda rng: import_chats(changed_text(json.dumps(chats[:2]), rng)),
        "SillyTavern": lambda rng: import_chats(
            "\n".join(
                json.dumps(changed_json(line, rng) if rng.random() < 0.3 else line)
                for line in cards.tavern_lines()
            )
        ),
        "presets": preset,
        "cards in PNG": on_changed_bytes(
            cards.write_png(folder / "card.png", chara=cards.V1), import_preset
        ),
        "batch lines": lambda rng: Batch(services, model, {})._read(
            json.dumps(changed_json(_LINE, rng))
        ),
        "batch files": batch_file,
    }


def configuration(_folder, _services):
    stored = json.loads((RELEASED / "2/settings.json").read_bytes())
    stored |= {"opened_files": ["~/a"], "window": {"widths": {"a": 1}}}

    def mcp_servers(rng):
        text = json.dumps(
            {"mcpServers": changed_json(_SERVERS, rng) if rng.random() < 0.7 else _SERVERS}
        )
        for config in mcp_json.parse(
            changed_text(f"// a\n{text}", rng) if rng.random() < 0.3 else text
        ):
            config.shown.encode(), config.fingerprint.encode()
            mcp_json.to_fields(config), config.with_secrets(str), config.expanded()

    def settings_file(rng):
        old = changed_json(stored, rng)
        with_the_rest(usable_part(stored, SHAPES, "", str), old, SHAPES)

    def gitignore(rng):
        for rule in rules_of(changed_text("*.key\n!/src/**/[a-c]?\nb\\ /\n", rng)):
            rule.matches(["src", "a" * 200, "a.key"], is_folder=True)

    return {"mcp.json": mcp_servers, "settings.json": settings_file, ".gitignore": gitignore}
