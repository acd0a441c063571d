# SPDX-License-Identifier: BSD-3-Clause
"""Reads the project's Markdown pages."""

import re
import subprocess
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, zip_longest
from pathlib import Path

from markdown_it import MarkdownIt

from running import ROOT

PAGES = subprocess.check_output(["git", "ls-files", "*.md"], cwd=ROOT, text=True).splitlines()


@dataclass(frozen=True)
class Block:
    kind: str
    """All that follows the opening fence."""
    text: str
    output: str | None
    """The `text` block that follows with no prose between."""


@dataclass(frozen=True)
class Page:
    blocks: list[Block]
    code_spans: list[str]
    links: list[str]
    anchors: set[str]


@cache
def read(path: Path) -> Page:
    tokens = MarkdownIt().enable("table").parse(path.read_text())
    inline = [child for token in tokens for child in token.children or []]
    titles = [title.content for first, title in pairwise(tokens) if first.type == "heading_open"]
    blocks = [
        Block(token.info, token.content, after.content if after and after.info == "text" else None)
        for token, after in zip_longest(tokens, tokens[1:])
        if token.type == "fence"
    ]
    return Page(
        blocks=blocks,
        code_spans=[token.content for token in inline if token.type == "code_inline"],
        links=[str(token.attrs["href"]) for token in inline if token.type == "link_open"],
        anchors={re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles},
    )
