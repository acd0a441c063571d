# SPDX-License-Identifier: BSD-3-Clause
"""Runs the manual: each page's `sh` and `console` blocks in order, in one shell and directory.

A `text` block straight after an `sh` block is what that prints, where `...` stands for anything.
A block that needs what the tests lack, such as a cluster, is marked `sh not-run`, and its page
says so. One that builds something is marked `sh run-elsewhere`, if another part of CI does that.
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

from manual import PAGES, Block, read
from running import BINARY, ENVIRONMENT, ROOT, free_ports

# Each page that has commands, and what premises.sh must provide first. A guide provides its own.
PREMISES = {
    "README.md": "dev_server",
    "docs/backends/postgres.md": "used_database",
    "docs/clients.md": None,
    "docs/command-line.md": "server_and_files",
    "docs/configuration.md": None,
    "docs/conformance.md": None,
    "docs/deployment.md": None,
    "docs/features.md": "server_and_files",
    "docs/gate.md": "gate_and_jobs",
    "docs/getting-started.md": None,
    "docs/http.md": "dev_server",
    "docs/moving-data.md": "server_and_files",
    "docs/personal-data.md": "dev_server",
    "docs/recipes.md": None,
    "docs/writing-a-backend.md": "dev_server",
}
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


def steps_of(block: Block) -> list[tuple[str, str | None]]:
    """Each script, with what it prints if the page says."""
    if block.kind == "console":
        return re.findall(r"^\$ (.*\n)((?:(?!\$ ).*\n)*)", block.text, re.MULTILINE)
    return [(block.text, block.output)] if block.kind == "sh" else []


def test_no_page_with_commands_is_left_out() -> None:
    has_commands = {page for page in PAGES if any(map(steps_of, read(ROOT / page).blocks))}
    assert has_commands == PREMISES.keys()


@pytest.mark.parametrize("page", PREMISES)
def test_page(page: str, tmp_path: Path) -> None:
    ports = dict(zip(PORTS, map(str, free_ports(len(PORTS))), strict=True))

    def on_free_ports(text: str) -> str:
        return re.sub(rf"\b({'|'.join(PORTS)})\b", lambda port: ports[port[0]], text)

    steps = [step for block in read(ROOT / page).blocks for step in steps_of(block)]
    if premise := PREMISES[page]:
        file = quote(str(Path(__file__).with_name("premises.sh")))
        steps.insert(0, (f"HTTP_PORT=8080 POSTGRES_PORT=5433; source {file}; {premise}\n", None))
    # `set -e` alone overlooks a failure before the last command of `a && b`.
    script = "".join(f"{on_free_ports(text)}(exit $?)\necho {NEXT_BLOCK}\n" for text, _ in steps)

    wrap_postgres(tmp_path)
    *outputs, _ = run(script, tmp_path).split(f"{NEXT_BLOCK}\n")
    for (_, expected), printed in zip(steps, outputs, strict=True):
        if expected is not None:
            flags = ELLIPSIS | NORMALIZE_WHITESPACE
            assert OutputChecker().check_output(on_free_ports(expected), printed, flags), printed
