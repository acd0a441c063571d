# SPDX-License-Identifier: BSD-3-Clause
"""What any page links to, and each command and option that it names, exists."""

import re
import subprocess
from functools import cache

import pytest

from manual import PAGES, read
from running import BINARY, ROOT


@pytest.mark.parametrize("page", PAGES)
def test_links(page: str) -> None:
    def leads_somewhere(link: str) -> bool:
        file, _, anchor = link.partition("#")
        target = (ROOT / page).parent / file if file else ROOT / page
        return target.exists() and (not anchor or anchor in read(target).anchors)

    links = [link for link in read(ROOT / page).links if "://" not in link]
    assert [link for link in links if not leads_somewhere(link)] == []


@cache
def help_for(*command: str) -> str:
    return subprocess.check_output([BINARY, *command, "--help"], text=True)


def is_known(words: list[str]) -> bool:
    command: list[str] = []
    for word in words:
        _, _, subcommands = help_for(*command).partition("Commands:")
        if not subcommands or not word.islower() or word.startswith("-"):
            break
        if not re.search(rf"^  {re.escape(word)} ", subcommands, re.MULTILINE):
            return False
        command.append(word)
    options = re.compile(r"--[a-z-]+")
    return set(options.findall(" ".join(words))) <= set(options.findall(help_for(*command)))


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_options(page: str) -> None:
    contents = read(ROOT / page)
    scripts = [block.text for block in contents.blocks if block.kind.startswith("sh")]
    text = "\n".join(contents.code_spans + scripts).replace("\\\n", " ")
    uses = re.findall(r"(?:^|[(|] ?)velocity ([a-z][^\n|;&)]*)", text, re.MULTILINE)
    assert [use for use in uses if not is_known(use.split())] == []
