# SPDX-License-Identifier: BSD-3-Clause
"""Gives each generated client's own tests a real server."""

import json
import subprocess
import tomllib
from xml.etree import ElementTree

import pytest
import yaml

from running import ROOT, Server


@pytest.mark.parametrize("language", ["java", "python", "typescript"])
def test_client(language: str, server: Server) -> None:
    command = ["make", f"test-{language}-client"]
    subprocess.run(command, cwd=ROOT, env=server.environment, check=True)


def test_clients_and_document_have_the_version_of_the_crates() -> None:
    def read(path: str) -> str:
        return (ROOT / path).read_text()

    versions = {
        yaml.safe_load(read("host/server/openapi.yaml"))["info"]["version"],
        ElementTree.fromstring(read("sdk/clients/java/pom.xml")).findtext("{*}version"),
        tomllib.loads(read("sdk/clients/python/pyproject.toml"))["project"]["version"],
        json.loads(read("sdk/clients/typescript/package.json"))["version"],
    }
    assert versions == {tomllib.loads(read("Cargo.toml"))["workspace"]["package"]["version"]}
