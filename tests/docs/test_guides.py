"""The guides' examples give what the guides show.

A python or yaml block is a file, named by its first line. A console block holds commands and their standard output,
in which `...` stands for anything.
"""

import doctest
import os
import re
import shlex
import subprocess

import pytest

from tests.support import KUBEDAG, ROOT

PAGES = ("python.md", "yaml.md", "airflow.md")


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)
    return [text for language, text in found if language in languages]


def files(page):
    return [(text.partition("\n")[0].removeprefix("# "), text) for text in blocks(page, "python", "yaml")]


def steps(transcript):
    """Each command, as words, with its output."""
    parts = (part.partition("\n") for part in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:])
    return [(shlex.split(command), output) for command, _, output in parts]


def file_in(command):
    return next(word for word in command if word.endswith((".py", ".yaml")))


TRANSCRIPTS = [
    pytest.param(page, transcript, id=f"{page}-{file_in(steps(transcript)[0][0])}")
    for page in PAGES
    for transcript in blocks(page, "console")
]


@pytest.mark.parametrize("page", PAGES)
def test_every_example_is_run(page):
    run = {file_in(command) for transcript in blocks(page, "console") for command, _ in steps(transcript)}
    assert run
    assert sorted(name for name, _ in files(page)) == sorted(run)


@pytest.mark.parametrize(("page", "transcript"), TRANSCRIPTS)
def test_commands_print_what_the_page_shows(page, transcript, write, tmp_path):
    for name, text in files(page):
        write(text, name)
    env = os.environ | {"KUBEDAG_HOME": str(tmp_path / "home")}
    for (program, *arguments), shown in steps(transcript):
        command = [KUBEDAG.with_name(program), *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        assert doctest.OutputChecker().check_output(shown, done.stdout, doctest.ELLIPSIS), done.stdout + done.stderr
