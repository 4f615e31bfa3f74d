"""The manual's examples run, and its tables say what the code does."""

import json
import re
import runpy
import subprocess
import sys
import textwrap

import pytest

from core_helpers import ROOT
from nopeek_env import Rules, Table, Tables
from nopeek_env.bots.loading import installed_bots
from nopeek_env.core.files.rules_file import parse_rules_file
from nopeek_env.golf import GolfRules, GolfTable, GolfTables

PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
}


def blocks(text, language):
    return list(re.finditer(rf"^ *```{language}\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL))


def script_of(text):
    """A page's Python blocks in order, each on its own lines, so that tracebacks point to them."""
    script = ""
    for block in blocks(text, "python"):
        script += "\n" * (text.count("\n", 0, block.start(1)) - script.count("\n"))
        script += textwrap.dedent(block[1])
    return script


def test_blocks_keep_their_order_and_their_lines():
    text = "```python\na\n```\n```sh\nb\n```\n- item\n  ```python\n  c\n  ```\n"
    assert script_of(text).splitlines() == ["", "a", "", "", "", "", "", "", "c"]


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if script_of(text)])
def test_a_pages_examples_run(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text(script_of(PAGES[page]), encoding="utf-8")
    run = subprocess.run(
        [sys.executable, "-X", "utf8", script],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert run.returncode == 0, f"line numbers are those of {page}\n{run.stderr}"


def test_the_generated_tables_are_all_there_and_up_to_date():
    script = runpy.run_path(ROOT / "scripts/write_reference.py")
    manual = "".join(PAGES.values())
    assert set(re.findall("<!-- generated: (.*) -->", manual)) == script["generated"]().keys()
    assert script["up_to_date"](manual) == manual, "run scripts/write_reference.py"
    assert script["up_to_date"](stale := manual.replace("`--workers N`", "`--jobs N`")) != stale


@pytest.mark.parametrize("kind", [Table, Tables, GolfTable, GolfTables])
def test_every_attribute_of_a_table_is_listed(kind):
    public = {name for name in dir(kind) if not name.startswith("_")}
    after_heading = PAGES["docs/reference/tables.md"].partition(f"## `{kind.__name__}`")[2]
    section = after_heading.partition("\n## ")[0]
    assert public <= set(re.findall(r"[`.](\w+)[`(]", section))


@pytest.mark.parametrize("rules", [Rules(), GolfRules()])
def test_every_rule_is_listed_with_its_default(rules):
    for field, default in rules.as_dict().items():
        assert f"| `{field}` | `{json.dumps(default)}` |" in PAGES["docs/reference/options.md"]


@pytest.mark.parametrize(("game", "page"), [("no_peek", "docs/bots.md"), ("golf", "docs/golf.md")])
def test_every_shipped_bot_is_described(game, page):
    for name in installed_bots(game):
        assert f"| `{name}` |" in PAGES[page]


def test_the_example_rules_file_reads():
    (block,) = blocks(PAGES["docs/rules.md"], "toml")
    rules = Rules.from_preset(**parse_rules_file(block[1].encode(), Rules))
    assert (rules.wild_ranks, rules.bet_sizes) == ("39", (2, 5, 10))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', PAGES[page]):
        target = ((ROOT / page).parent / path).resolve() if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{path}#{anchor}"
