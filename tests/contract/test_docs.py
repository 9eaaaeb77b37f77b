"""The manual's examples run, and its links lead somewhere."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)


@pytest.fixture(autouse=True)
def copy_samples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)


def extract_examples(page, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))


def test_python_examples():
    test = doctest.DocTestParser().get_doctest(extract_examples(ROOT / "docs/api.md", "pycon"), {}, "api.md", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test)
    assert attempted > 10 and not failed


def test_command_examples(command):
    examples = "".join(
        extract_examples(ROOT / f"docs/{name}.md", "console") for name in ("commands", "planning", "calendar")
    ).split("$ forecast ")[1:]
    assert len(examples) > 8
    for line, *printed in (example.strip().splitlines() for example in examples):
        result = command(*shlex.split(line))
        assert result.exit_code == 0, result.stderr
        assert result.stdout.splitlines()[: len(printed)] == printed


@PAGES
def test_relative_links_resolve(page):
    def list_anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists() and (not anchor or anchor in list_anchors(path)), (target, anchor)
