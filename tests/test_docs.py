"""The manual's examples run, and its tables say what the code does."""

import json
import re
import subprocess
import sys
import textwrap

import pytest

from core_helpers import ROOT
from nopeek_env import Rules, Table, Tables
from nopeek_env.core.layout import Section, markdown
from nopeek_env.core.rules_file import parse_rules_file
from nopeek_env.games import game_of
from nopeek_env.games.no_peek import session_view
from nopeek_env.games.no_peek.rules import PRESETS
from nopeek_env.golf import GolfRules

PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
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


@pytest.mark.parametrize("name", ["cards", "features", "compact"])
def test_observation_tables_and_sizes_are_those_of_the_layouts(name):
    page, games = (
        PAGES["docs/observations.md"],
        (Rules(), Rules.from_preset("table_stakes"), GolfRules()),
    )
    layouts = {rules: game_of(rules).layout(name, rules) for rules in games}
    session = Section("A session adds these, after all the rest", session_view.FIELDS)
    for sections in ([session], *(layout.sections for layout in layouts.values())):
        if markdown(sections) not in page:
            pytest.fail(f"docs/observations.md should hold:\n\n{markdown(sections)}", pytrace=False)
    sizes = " | ".join(str(layout.size(rules.num_players)) for rules, layout in layouts.items())
    assert re.search(rf'^\| `"{name}"` .* {re.escape(sizes)} \|$', page, re.MULTILINE)


@pytest.mark.parametrize("kind", [Table, Tables])
def test_every_attribute_of_a_table_is_listed(kind):
    public = {name for name in dir(kind) if not name.startswith("_")}
    assert public <= set(re.findall(r"[`.](\w+)[`(]", PAGES["docs/search.md"]))


def test_every_option_and_preset_is_listed_with_its_values():
    text = PAGES["docs/rules.md"]
    for field, default in Rules().as_dict().items():
        assert f"| `{field}` | `{json.dumps(default)}` |" in text
    for preset, options in PRESETS.items():
        listed = ", ".join(f"`{field} = {json.dumps(value)}`" for field, value in options.items())
        assert f"| `{preset}` | {listed or 'nothing'} |" in text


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
