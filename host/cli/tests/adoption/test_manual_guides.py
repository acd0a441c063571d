# SPDX-License-Identifier: BSD-3-Clause
"""Follows the guides: each page's `sh` blocks run in order, in one shell and an empty directory.

A `text` block is what the block before it prints, where `...` stands for anything. A block that
needs what the tests lack, such as a cluster, is marked `sh not-run`.
"""

import os
import re
import signal
import sys
from doctest import ELLIPSIS, NORMALIZE_WHITESPACE, OutputChecker
from glob import glob
from pathlib import Path
from shlex import quote
from shutil import which
from subprocess import STDOUT, Popen
from tempfile import TemporaryDirectory

import pytest

from manual import read
from running import BINARY, ENVIRONMENT, ROOT, free_ports

GUIDES = ["getting-started", "recipes", "deployment", "clients"]
PORTS = ["8080", "8081", "6380", "5433"]
NEXT_BLOCK = "=== next block ==="
TIMEOUT_SECONDS = 300


def wrap_postgres(directory: Path) -> None:
    """Puts its programs on the PATH. They refuse to run as root, which a reader is not."""
    as_user = "setpriv --reuid=65534 --regid=65534 --clear-groups" if os.geteuid() == 0 else ""
    installed = Path(which("initdb") or max(glob("/usr/lib/postgresql/*/bin/initdb"))).resolve()
    for name in ("initdb", "postgres"):
        program = quote(str(installed.with_name(name)))
        (directory / name).write_text(f'#!/bin/sh\nexec {as_user} {program} "$@"\n')
        (directory / name).chmod(0o755)


def run(script: str, programs: Path) -> str:
    path = [programs, BINARY.parent, Path(sys.executable).parent, os.environ["PATH"]]
    environment = ENVIRONMENT | {"PATH": ":".join(map(str, path)), "CHECKOUT": str(ROOT)}
    log = programs / "output"
    with TemporaryDirectory() as parent, log.open("w") as output:
        # PostgreSQL's user has to get in.
        os.chmod(parent, 0o777)
        with Popen(
            [
                "bash",
                "-euo",
                "pipefail",
                "-c",
                f"trap 'trap \"\" TERM; kill 0; wait' EXIT\n{script}",
            ],
            cwd=parent,
            env=environment,
            stdout=output,
            stderr=STDOUT,
            start_new_session=True,
        ) as shell:
            try:
                assert shell.wait(TIMEOUT_SECONDS) == 0, log.read_text()
            finally:
                if shell.poll() is None:
                    os.killpg(shell.pid, signal.SIGKILL)
    return log.read_text()


@pytest.mark.parametrize("guide", GUIDES)
def test_guide(guide: str, tmp_path: Path) -> None:
    ports = dict(zip(PORTS, map(str, free_ports(len(PORTS))), strict=True))
    scripts: list[str] = []
    expected: dict[int, str] = {}
    for block in read(ROOT / f"docs/{guide}.md").blocks:
        text = re.sub(rf"\b({'|'.join(PORTS)})\b", lambda port: ports[port[0]], block.text)
        if block.kind == "sh":
            scripts.append(text)
        elif block.kind == "text":
            expected[len(scripts) - 1] = text
    assert expected

    wrap_postgres(tmp_path)
    printed = run(f"echo {NEXT_BLOCK}\n".join(scripts), tmp_path).split(NEXT_BLOCK)
    for index, text in expected.items():
        flags = ELLIPSIS | NORMALIZE_WHITESPACE
        assert OutputChecker().check_output(text, printed[index], flags), printed[index]
