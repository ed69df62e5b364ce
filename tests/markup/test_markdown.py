import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inglenook.markup import growing
from inglenook.markup.blocks import flatten
from inglenook.markup.formulas import draw_formula
from inglenook.markup.growing import GrowingMarkdown
from inglenook.markup.html import HtmlWriter
from inglenook.markup.limits import limits_met
from inglenook.markup.parser import new_parser
from tests.support.markdown_samples import DOCUMENTS, chunks_of


def blocks_of(text):
    return [block for _, block in flatten(new_parser().parse(text))]


def runs_of(text):
    return [run for block in blocks_of(text) for run in block.runs]


@settings(max_examples=200)
@given(DOCUMENTS, st.integers(1, 12), st.sampled_from(["\n", "\r\n"]))
def test_streamed_blocks_equal_one_shot_and_changes_are_reported(text, size, newline):
    markdown, mirror = GrowingMarkdown(), []
    for chunk in chunks_of(text.replace("\n", newline), size):
        changed = markdown.append(chunk)
        mirror[changed:] = markdown.blocks[changed:]
    changed = markdown.append("", last=True)
    mirror[changed:] = markdown.blocks[changed:]
    assert mirror == blocks_of(text)


@pytest.mark.parametrize(
    ("start", "unit"),
    [("", "Some words.\n\n"), ("```py\n", "x = 1\n"), ("", "1. item\n"), ("|a|\n|-|\n", "|1|\n")],
)
def test_only_the_end_of_a_long_text_is_parsed_again(start, unit, monkeypatch):
    parser, sizes = new_parser(), []
    parse = parser.parse
    parser.parse = lambda source, env=None: sizes.append(len(source)) or parse(source, env)
    monkeypatch.setattr(growing, "_parser", lambda: parser)
    markdown = GrowingMarkdown()
    for chunk in chunks_of(start + unit * 300, 5):
        markdown.append(chunk)
    assert max(sizes) < 80


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("$x^2$ and \\(y\\) and $ a_1 $", ["x^2", "y", "a_1"]),
        ("\\[\na\n- b\n=\n\\]", ["a\n- b\n="]),
        ("so $$a*b*c$$, 即$x$的值", ["a*b*c", "x"]),
        ("$3 for tea and $12 for cake", []),
        ("Tea is $3 and cake is $12, but $x$ is free", ["x"]),
        ("$5-$10, or 5$ and 10$", []),
        ("$HOME/$USER and `$x$` and \\$y\\$", []),
        ("-u $(id -u):$(id -g) -v ${A}/${B} $HOME/$(date)", []),
        ("$(x,y)$(米), 即$e^-$(电子)", ["(x,y)", "e^-"]),
        ("$$\nx^2", []),
        ("array\\[0\\] and \\[ n \\]", ["n"]),
        ("\\begin{align}\na \\\\ b\n\\end{align}", ["\\begin{align}\na \\\\ b\n\\end{align}"]),
    ],
)
def test_what_counts_as_a_formula(text, formulas):
    assert [run.formula for run in runs_of(text) if run.formula] == formulas


@pytest.mark.parametrize(
    "text", ["List<int>", "<answer>42</answer>", "<waves> hello", "<script>alert(1)</script>"]
)
def test_angle_brackets_show_as_typed(text):
    assert blocks_of(text)[0].text == text
    assert "<" not in HtmlWriter().html(text).removeprefix('<p dir="auto">').removesuffix("</p>\n")


def test_only_web_and_mail_links_are_links_and_images_are_never_loaded():
    text = (
        "[a](https://example.org) [b](mailto:a@example.org) [c](file:///etc/passwd) "
        "[d](javascript:alert(1)) ![e](http://example.org/e.png) ![f](/f.png) (http://example.org/g)."
    )
    assert [run.link for run in runs_of(text) if run.link] == [
        "https://example.org",
        "mailto:a@example.org",
        "http://example.org/e.png",
        "http://example.org/g",
    ]
    html = HtmlWriter().html(text)
    assert "<img" not in html
    assert html.count("href=") == 3


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| $P(A|B)$ | given |", ["$P(A|B)$", "given"]),
        ("| `a || b` | or |", ["a || b", "or"]),
        ("|$3|$12|", ["$3", "$12"]),
        ("| a | b | surplus |", ["a", "b | surplus"]),
    ],
)
def test_a_table_row_loses_no_text(row, cells):
    block = blocks_of(f"| x | y |\n|-|-|\n{row}")[1]
    assert ["".join(run.text for run in cell) for cell in block.cells] == cells


def test_chinese_in_a_formula_is_drawn_as_text():
    svg = draw_formula(r"v=\frac{\text{路程 s}}{时间}", True, 16, "black").svg
    assert re.findall(r">(.)</text>", svg) == list("路程时间")


def test_bold_works_against_chinese_punctuation():
    assert [(run.text, set(run.styles)) for run in runs_of("请**注意：**这里")] == [
        ("请", set()),
        ("注意：", {"bold"}),
        ("这里", set()),
    ]


@pytest.mark.parametrize("mark", ["> ", "- "])
def test_deep_nesting_loses_no_text(mark):
    assert blocks_of(mark * 5000 + "deep")[-1].text.endswith("deep")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("```py\nx = 1\n``", [("code_head", ""), ("code", "x = 1")]),
        ("Total\n-", [("text", "Total")]),
        ("1. **Add the ", [("text", "Add the")]),
        ("**One** and **two*", [("text", "One and two")]),
        ("请**", [("text", "请")]),
        ("**Done**", [("text", "Done")]),
        ("2**3", [("text", "2**3")]),
        ("[a]: https://example.org/茶**b", []),
        ("f(a, **kwargs) and", [("text", "f(a, **kwargs) and")]),
        ("**多行的\n粗体**之后", [("text", "多行的\n粗体之后")]),
        ("```\nf(a, **kw", [("code_head", ""), ("code", "f(a, **kw")]),
        ("| a | b |\n|--", [("head_row", "")]),
        ("Here:\n\n| a | b", [("text", "Here:"), ("head_row", "")]),
        ("| a | b |\n|-|-|\n| 1", [("head_row", ""), ("row", "")]),
    ],
)
def test_half_written_markup_looks_sane(text, shown):
    markdown = GrowingMarkdown()
    markdown.append(text)
    assert [(block.kind, block.text) for block in markdown.blocks] == shown


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("> " * 21 + "deep", "nested too deeply"),
        ("- " * 11 + "deep", "nested too deeply"),
        ("".join(f"{'  ' * n}- item\n" for n in range(11)), "nested too deeply"),
        ("> " * 20 + "just fits", ""),
        ("$" + "x^2+" * 600 + "1$", "longer than 2,000"),
        ("So \\(" + "x^2+" * 600 + "\\)", "longer than 2,000"),
        ("$$\n" + "x^2+" * 600 + "\n$$", "longer than 2,000"),
        ("|a|\n|-|\n|$" + "x^2+" * 600 + "1$|", "longer than 2,000"),
        ("$3 for " + "snake_case " * 300 + "and $12", ""),
        ("$$a$$ " + "so x = 1. " * 300 + "$$b$$", ""),
        ("设$x$" + "则甲=乙。" * 500 + "$y$", ""),
        ('"$ref"' + ',"a_b"' * 400 + '"$id"', ""),
    ],
    ids=lambda value: value[:12],
)
def test_a_limit_that_is_passed_is_named(text, cause):
    assert [cause in str(reason) for reason in limits_met(blocks_of(text))] == [True] * bool(cause)


def test_formulas_that_cannot_be_drawn_say_so():
    assert draw_formula(r"\frac{a}{b}", True, 16, "black").height > 16
    for latex in (r"\frac{", "x" * 5000, "{" * 900 + "}" * 900):
        assert draw_formula(latex, True, 16, "black") is None


def test_code_without_a_fence_keeps_its_indentation():
    (growing := GrowingMarkdown()).append(code := "def f():\n    if a:\n\treturn\nf()", last=True)
    assert [block.text for block in growing.blocks] == [code]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("1066. Hastings\n1215. Magna Carta", ["1066.", "1215."]),
        ("3. a\n2. b\n1. c", ["3.", "2.", "1."]),
        ("1. a\n1. b\n1. c", ["1.", "2.", "3."]),
        ("1. a\n1. b\n1. c\n1. d\n1. e\n6. f", ["1."] * 5 + ["6."]),
        ("5. a\n   1. b\n   1. c\n9. d", ["5.", "1.", "2.", "9."]),
        ("007) a\n9) [x] b", ["007)", "9)"]),
    ],
)
def test_numbers_are_as_written_unless_all_are_the_same(text, labels):
    markdown = GrowingMarkdown()
    for character in text:
        markdown.append(character)
    markdown.append("", last=True)
    assert [block.label for block in markdown.blocks] == labels


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 = 24, and 5*3 + 2*4",
        "(a+b)*c*d, x**2 + y**2",
        "SELECT COUNT(*), SUM(*)",
        "SELECT a.*, b.* FROM a, b",
        "Match ^.*foo.*$",
        "λ*θ + π*r²*h",
        "体积是长*宽*高",
        "Print __FILE__ and __LINE__",
        "/* a */ x /* b */ in src/**/*.py",
        "Call __init__ if __name__ is set",
        r"Open \\host\share\.config or match \d+\.\d+",
        "make \\\nall",
        "[1]: https://example.org/source",
    ],
)
def test_what_only_looks_like_markup_shows_as_written(text):
    assert [block.text for block in blocks_of(text)] == [text]
    assert re.sub("<[^>]*>", "", HtmlWriter().html(text)).strip() == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("*a* **b**, **A**pple and **/usr/**", "a b, Apple and /usr/"),
        ("st**r**awbe**rr**y, **H**yper**T**ext", "strawberry, HyperText"),
        ("Well...*sigh*. *Done.* 这是*重点*。", "Well...sigh. Done. 这是重点。"),
        (r"\*not\* \_this\_", "*not* _this_"),
        ("See [it][1].\n\n[1]: https://example.org", "See it."),
    ],
)
def test_markup_is_still_markup(text, shown):
    assert [block.text for block in blocks_of(text)] == [shown]


def test_the_rest_of_a_fences_line_is_shown():
    text = "```sh rm notes.txt\nls\n```"
    assert blocks_of(text)[0].label == "sh rm notes.txt"
    assert "rm notes.txt" in HtmlWriter().html(text)


def test_a_percent_sign_hides_nothing_in_a_formula():
    plain, escaped = (draw_formula(f"50{sign} + x", True, 16, "black") for sign in ("%", r"\%"))
    assert plain == escaped
