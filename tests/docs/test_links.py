"""Whatever the pages point to exists: files, headings, verbs, flags and make targets."""

import re

import pytest
import typer

from generate.markdown import anchor
from kubedag_cli.main import app
from tests.support import ROOT

PAGES = sorted(
    [*ROOT.glob("*.md"), *(page for top in ("docs", "examples", "tests") for page in (ROOT / top).rglob("*.md"))]
)
COMMAND = typer.main.get_command(app)
BLOCK = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)
SPAN = re.compile(r"`[^`]+`")


def prose(page):
    return BLOCK.sub("", page.read_text())


def commands(page, program):
    """The words after the program's name, wherever a code span or a line of a block begins with it."""
    lines = [span.strip("`") for span in SPAN.findall(prose(page))]
    lines += [line.removeprefix("$ ") for block in BLOCK.findall(page.read_text()) for line in block.splitlines()]
    return [re.split(r" [|#&]", line)[0].split()[1:] for line in lines if line.startswith(f"{program} ")]


def dead_links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", SPAN.sub("", prose(page))):
        name, _, fragment = target.partition("#")
        file = page.parent / name if name else page
        if not file.exists() or (fragment and fragment not in map(anchor, re.findall(r"(?m)^#+ (.*)", prose(file)))):
            yield target


def unknown_words(page):
    for words in commands(page, "kubedag"):
        verb = COMMAND
        while hasattr(verb, "commands") and words and words[0].islower() and words[0].isalpha():
            verb = verb.commands.get(name := words.pop(0))
            if verb is None:
                yield name
        known = {"--help", *(flag for parameter in getattr(verb, "params", ()) for flag in parameter.opts)}
        yield from (word for word in words if word.startswith("--") and word.partition("=")[0] not in known)


def unknown_targets(page):
    known = re.findall(r"(?m)^(\w+):", (ROOT / "Makefile").read_text())
    return (target for target, *_ in commands(page, "make") if target not in known)


@pytest.mark.parametrize("faults", [dead_links, unknown_words, unknown_targets])
def test_the_pages_have_no(faults):
    assert [f"{page.relative_to(ROOT)}: {fault}" for page in PAGES for fault in faults(page)] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    names = [str(page.relative_to(ROOT)) for page in (ROOT / "docs").rglob("*.md")]
    assert [name for name in names if f"]({name})" not in readme] == [], "add them to the README's table"
