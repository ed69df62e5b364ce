import threading
from dataclasses import replace
from datetime import date
from threading import Event as Cancel

import openpyxl
import pytest

from inglenook.core.errors import CancelledError, UserError
from inglenook.core.messages import Attachment
from inglenook.documents.unrounded import put_back
from inglenook.tools.choices import WebChoices
from inglenook.tools.python import tool as python_tool
from inglenook.tools.python.tables import Tables
from inglenook.tools.source import ToolError
from inglenook.tools.web import fetching
from inglenook.tools.web.addresses import check_host
from tests.benchmarks.readers import open_document
from tests.support.documents import read_document
from tests.support.systems import makes_links
from tests.support.tools import planned, use


def test_python_sums_an_attached_spreadsheet_exactly(services, tmp_path):
    book = openpyxl.Workbook()
    for row in (["item", "cost"], ["a|b", 1000.1], ["c", 0.2]):
        book.active.append(row)
    book.active["B2"].number_format = "$#,##0.00"
    book.save(path := tmp_path / "费用.xlsx")
    code = "print(sum(row['cost'] for row in table('费用.xlsx')))"
    output = use(services, "python/python", attachments=[read_document(path)], code=code)
    assert output.text.splitlines()[0] == "1000.30"


def test_the_only_sheet_may_be_called_sheet1_but_nothing_else():
    tables = Tables({"a.xlsx": "# 2024\n\n| cost |\n| --- |\n| 3 |\n"})
    assert tables.rows("a.xlsx", "Sheet1") == tables.rows("a.xlsx", "2024") == [{"cost": 3}]
    with pytest.raises(ValueError, match="2024"):
        tables.rows("a.xlsx", "2023")


def rounding_workbook(folder):
    book = openpyxl.Workbook()
    book.active.append(["day", "cost"])
    for cost, code in ((1.004, "0.00"), (-2500.5, "#,##0,"), (0.12345, "0%"), (-7, "0;[Red]0")):
        book.active.append([date(2020, 1, 2), cost])
        book.active.cell(book.active.max_row, 2).number_format = code
    book.save(path := folder / "costs.xlsx")
    return path


def rounding_open_document(folder):
    cell = (
        '<table:table-cell office:value-type="{}" {}><text:p>{}</text:p></table:table-cell>'.format
    )
    day = cell("date", 'office:date-value="2020-01-02"', "2020-01-02")
    rows = [cell("string", "", "day") + cell("string", "", "cost")]
    for cost, shown in ((1.004, "1,00"), (-2500.5, "-3"), (0.12345, "12 %"), (-7, "7")):
        rows.append(day + cell("float", f'office:value="{cost}"', shown))
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    open_document(
        path := folder / "costs.ods", "spreadsheet", f"<table:table>{table}</table:table>"
    )
    return path


@pytest.mark.parametrize("write", [rounding_workbook, rounding_open_document])
def test_a_sum_takes_the_numbers_that_are_stored_and_not_those_displayed(services, tmp_path, write):
    file = read_document(write(tmp_path))
    assert file.text.isascii()
    assert "1.004" not in file.text
    services.history.chats.set_draft_attachments(None, [file])
    files = services.history.chats.draft_attachments(None)
    code = "print(sum(row['cost'] for row in table()), table()[0]['day'])"
    output = use(services, "python/python", attachments=files, code=code)
    assert output.text.strip() == "-2506.37255 2020-01-02"


def test_stored_numbers_are_no_thousands_beside_text_with_decimal_commas(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["general", "rounded", "grouped", "mixed", "text"])
    for mixed in (0.5, 1.234, "2,5"):
        book.active.append([1.234, 1.234, 1234, mixed, "1,5"])
    for row in book.active.iter_rows(min_row=2):
        row[1].number_format, row[2].number_format = "0.0", "#,##0"
    book.save(path := tmp_path / "a.xlsx")
    rows = Tables({"a": put_back(read_document(path))}).rows()
    sums = {name: str(sum(row[name] for row in rows)) for name in rows[0]}
    assert sums == {
        "general": "3.702",
        "rounded": "3.702",
        "grouped": "3702",
        "mixed": "4.234",
        "text": "4.5",
    }


@pytest.mark.parametrize(
    "text",
    [
        "item,cost\na,1000.1\nb,0.2\n",
        'item, cost\n\n"a;x","1,000.1"\nb,0.2\n,\n',
        "item;cost\na;1.000,1\nb;0,2\n",
        "sep=|\nitem|cost\na|1000.1\nb|0.2",
        "Costs\t\nitem\tcost\na\t1000,1\nb\t0,2\n",
        "cost\n1000,1\n0,2\n",
        "cost\n1000.1\n0.2\n",
        "item,cost\ra,1000.1\rb,0.2\r",
        "| item | cost |\n| --- | --- |\n| a | 1000 |\n| b | 0.1 | \n| c | 0.2\n",
        "```csv\nitem,cost\na,1000.1\nb,0.2\n```\n",
        "item,cost\na,１０００．１\nb,0.2\nTotal,1000.3\n",
    ],
)
def test_a_table_is_the_same_however_it_was_saved(text):
    assert str(sum(row["cost"] for row in Tables({"a.csv": text}).rows("a.csv"))) == "1000.3"


def test_other_columns_settle_an_unclear_decimal_sign_or_else_the_guess_is_told():
    settled, unclear = Tables({"a": "kg;cost\n1.250;0.5\n"}), Tables({"a": "kg;n\n1.250;5\n"})
    assert (str(settled.rows()[0]["kg"]), settled.remarks()) == ("1.250", "")
    assert unclear.rows()[0]["kg"] == 1250
    assert "1.250 was read as 1250" in unclear.remarks()


def test_a_sum_that_fails_names_the_cell(services):
    table, code = Attachment("a.csv", "cost\n1\nN/A\n"), "sum(r['cost'] for r in table())"
    assert "'N/A' in row 1" in use(services, "python/python", attachments=[table], code=code).text


def test_python_tells_the_last_value_that_was_assigned_if_nothing_was_printed(services):
    assert use(services, "python/python", code="a = 6\nb = a * 7").text == "b = 42"


def test_python_says_that_its_files_are_not_kept(services):
    assert "is gone" in use(services, "python/python", code="open('a', 'w').write('b')").text


def test_the_time_that_tables_take_counts_too(services, monkeypatch):
    monkeypatch.setattr(python_tool, "_GRACE_S", -python_tool.MAX_SECONDS)
    table = Attachment("a.csv", "n\n" + "1\n" * 1000)
    with pytest.raises(ToolError, match="was stopped"):
        use(services, "python/python", attachments=[table], code="while True: table()")


@pytest.mark.parametrize("code", ["sheet.sum()", "import pandas"])
def test_code_that_guesses_at_an_attachment_is_told_how_to_read_it(services, code):
    output = use(services, "python/python", attachments=[Attachment("a.csv", "a\n1")], code=code)
    assert "table('a.csv')" in output.text


def test_python_reads_attachments_and_no_other_file(services, tmp_path):
    (path := tmp_path / "private.txt").write_text("private words")
    code = f"print(open('a.txt').read())\nprint(open({str(path)!r}).read())"
    output = use(services, "python/python", attachments=[Attachment("a.txt", "given")], code=code)
    assert output.text.startswith("given\n")
    assert "FileNotFoundError" in output.text
    assert output.is_error


def test_python_has_a_limit_on_memory(services):
    assert "MemoryError" in use(services, "python/python", code="x = 'a' * 10**10").text


def test_python_has_a_limit_on_time(services, monkeypatch):
    monkeypatch.setattr(python_tool, "MAX_SECONDS", 0.05)
    assert "TimeoutError" in use(services, "python/python", code="while True: pass").text


def test_stop_ends_python(services):
    plan = planned(services, "python/python", cancel=(cancel := Cancel()), code="while True: pass")
    threading.Timer(0.05, cancel.set).start()
    with pytest.raises(CancelledError):
        plan.run()


@pytest.fixture
def folder(services, tmp_path):
    (folder := tmp_path.resolve() / "granted").mkdir()
    (tmp_path / "outside.txt").write_text("needle outside")
    (folder / "notes.txt").write_bytes("\ufeffone\r\n针 needle\r\n".encode())
    services.tools.choices.grant(folder)
    return folder


@makes_links
def test_links_and_dots_lead_nowhere_else(services, folder):
    (folder / "link.txt").symlink_to(folder.parent / "outside.txt")
    (folder / "up").symlink_to(folder.parent)
    (folder / "dangling").symlink_to(folder.parent / "new.txt")
    (folder / "loop").symlink_to("loop")
    names = "../outside.txt", "link.txt", "up/outside.txt", "dangling", "a/../../x", "a\0"
    for name in (*names, "loop/../up", "loop/../link.txt"):
        for tool in ("read_file", "write_file", "list_files", "search_files"):
            with pytest.raises(ToolError, match="outside the folders"):
                use(services, f"files/{tool}", path=name, text="x")
    assert (
        use(services, "files/search_files", text="NEEDLE").text
        == f"{folder / 'notes.txt'}:2: 针 needle"
    )


@pytest.mark.parametrize("pattern", ["*.py", "**/*.py", "src/*.py", "./src/**/*.py", "src/a"])
def test_a_search_pattern_may_name_folders(services, folder, pattern):
    (folder / "src").mkdir()
    (path := folder / "src/a.py").touch()
    assert use(services, "files/search_files", name=pattern).text == str(path)


def test_our_own_data_is_out_of_reach_even_in_a_granted_folder(services, tmp_path, home):
    services.tools.choices.grant(tmp_path)
    with pytest.raises(ToolError):
        use(services, "files/read_file", path=str(home / "settings.json"))


def test_a_write_shows_its_diff_first_keeps_the_format_and_is_undone(services, folder):
    before = (path := folder / "notes.txt").read_bytes()
    plan = planned(services, "files/edit_file", path="notes.txt", old="one", new="two")
    assert "-one\n+two\n" in plan.diff
    assert path.read_bytes() == before
    change = plan.run().change
    assert path.read_bytes() == before.replace(b"one", b"two")
    services.tools.undo(change, services.history.blobs)
    assert path.read_bytes() == before


def test_a_write_that_an_imported_chat_names_on_a_share_is_not_looked_at(services, folder):
    change = use(services, "files/write_file", path="a.txt", text="model").change
    assert services.tools.can_undo(change)
    # Outside Windows, this names the same file.
    assert not services.tools.can_undo(replace(change, path=f"/{change.path}"))


@pytest.mark.parametrize("before", [b'one\r\n"a\nb",2\r\nc\r\n', b"one\n9%\r99%\nc", b"one\rc\r"])
def test_an_edit_changes_the_end_of_no_other_line(services, folder, before):
    (path := folder / "mixed.csv").write_bytes(before)
    use(services, "files/edit_file", path="mixed.csv", old="one", new="two")
    assert path.read_bytes() == before.replace(b"one", b"two")


def test_neither_a_write_nor_its_undo_replaces_the_users_own_change(services, folder):
    change = use(services, "files/write_file", path="new/a.txt", text="model").change
    plan = planned(services, "files/write_file", path="new/a.txt", text="model again")
    (folder / "new/a.txt").write_text("user")
    with pytest.raises(ToolError, match="changed meanwhile"):
        plan.run()
    with pytest.raises(UserError, match="has changed"):
        services.tools.undo(change, services.history.blobs)
    assert (folder / "new/a.txt").read_text() == "user"


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.2",
        "10.1.2.3",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fd00::1",
        "::ffff:192.168.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
        "2130706433",
        "0x7f.1",
    ],
)
def test_a_private_address_is_refused_as_a_host_and_behind_a_name(address):
    with pytest.raises(ToolError):
        check_host(address, 80, [], [])
    with pytest.raises(ToolError):
        check_host("example.org", 80, ["93.184.215.14", address], [])


def test_an_allowed_address_opens_only_its_own_port():
    check_host("example.org", 443, ["93.184.215.14"], [])
    check_host("nas.local", 8080, ["10.0.0.2"], ["nas.local:8080"])
    with pytest.raises(ToolError):
        check_host("nas.local", 22, ["10.0.0.2"], ["nas.local:8080"])


def test_the_web_is_off_until_it_is_turned_on(services):
    assert services.tools.offered(["web"]) == []
    services.tools.choices.set_web(WebChoices(on=True, provider="wikipedia"))
    assert [each.read_only for each in services.tools.offered(["web"])] == [False, False]


def test_a_page_comes_as_clean_text_with_its_address(services, site):
    page = "<nav>Menu</nav><h1>标题</h1><script>x()</script><p><a href='b'>Next</a></p>"
    site.listing = (200, {"Content-Type": "text/html; charset=gb2312"}, page.encode("gbk"))
    services.tools.choices.set_web(WebChoices(on=True, allowed=(site.host,)))
    text = use(services, "web/fetch_page", url=f"{site.address}/a").text
    assert text == f"Address: {site.address}/a\n\n# 标题\n\n[Next]({site.address}/b)"


@pytest.mark.parametrize("depth", [1000, 9999])
def test_a_page_that_is_nested_too_deeply_is_refused_as_such(services, site, depth):
    site.listing = (200, {"Content-Type": "text/html"}, b"<div>" * depth + b"a")
    services.tools.choices.set_web(WebChoices(on=True, allowed=(site.host,)))
    with pytest.raises(UserError, match="nested too deeply"):
        use(services, "web/fetch_page", url=site.address)


def test_neither_a_redirect_nor_a_name_reaches_a_private_address(services, site, monkeypatch):
    async def resolve(_host):
        return ["127.0.0.1"]

    monkeypatch.setattr(fetching, "resolve", resolve)
    monkeypatch.setenv("no_proxy", "*")
    port = site.server_port
    site.listing = (302, {"Location": f"http://other.test:{port}/inner"}, b"")
    services.tools.choices.set_web(WebChoices(on=True, allowed=(f"allowed.test:{port}",)))
    with pytest.raises(ToolError, match=r"other\.test.*hasn't allowed"):
        use(services, "web/fetch_page", url=f"http://allowed.test:{port}/outer")
    assert [(path, sent["Host"]) for path, sent in site.requests] == [
        ("/outer", f"allowed.test:{port}")
    ]


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        (
            "wikipedia",
            {"query": {"pages": [{"index": 1, "title": "T", "fullurl": "U", "extract": "x"}]}},
        ),
        ("searxng", {"results": [{"title": "T", "url": "U", "content": "x"}]}),
        (
            "brave",
            {"web": {"results": [{"title": "T", "url": "U", "description": "<strong>x</strong>"}]}},
        ),
        ("tavily", {"results": [{"title": "T", "url": "U", "content": "x"}]}),
    ],
)
def test_each_provider_searches(services, site, vault, provider, reply):
    site.listing = (200, {}, reply)
    site.replies.append(site.listing)
    services.tools.choices.set_web(WebChoices(True, provider, f"http://{site.host}"), "key")
    plan = planned(services, "web/web_search", query="a & b")
    assert plan.sends == "a & b"
    assert plan.run().text == "T\nU\nx"
