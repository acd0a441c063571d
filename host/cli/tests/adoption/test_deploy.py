# SPDX-License-Identifier: BSD-3-Clause
"""examples/deploy, against its formats' schemas and against the server. No container is run."""

import json
import re
import subprocess
import sys
from fnmatch import fnmatch
from hashlib import sha256
from pathlib import Path
from typing import Any

import botocore.session
import botocore.validate
import kubernetes_validate
import pytest
import yaml

from running import BINARY, ENVIRONMENT, ROOT

DEPLOY = ROOT / "examples/deploy"
VARIABLES = {
    "VELOCITY_SECRET": "a-secret-of-at-least-thirty-two-characters",
    "APPLICATION_KEY_SHA256": sha256(b"application").hexdigest(),
    "OPERATOR_KEY_SHA256": sha256(b"operator").hexdigest(),
    "REDIS_URL": "redis://127.0.0.1:1",
    "POSTGRES_URL": "postgres://velocity@127.0.0.1:1/velocity",
}


def load(name: str) -> dict[str, Any]:
    return dict(yaml.safe_load((DEPLOY / name).read_text()))


def test_the_configuration_is_valid_with_these_variables() -> None:
    command: list[str | Path] = [BINARY, "check", "--config", DEPLOY / "velocity.yaml"]
    subprocess.run(command, env=ENVIRONMENT | VARIABLES, check=True)


def test_the_dockerfile_copies_what_exists_with_the_right_rust() -> None:
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    sources = " ".join(re.findall(r"^COPY (?!--from)(.*) \S+$", dockerfile, re.MULTILINE)).split()
    assert "examples/deploy/velocity.yaml" in sources
    assert [source for source in sources if not (ROOT / source).exists()] == []
    [rust] = re.findall(r"FROM rust:([\d.]+)", dockerfile)
    assert f'rust-version = "{rust}"' in (ROOT / "Cargo.toml").read_text()


@pytest.mark.parametrize("name", ["velocity.env", "velocity.secret", "server.key"])
def test_the_guides_secrets_reach_neither_a_build_nor_a_commit(name: str) -> None:
    patterns = (DEPLOY / "Dockerfile.dockerignore").read_text().split()
    assert any(fnmatch(f"./{name}", pattern) for pattern in patterns)
    subprocess.run(["git", "check-ignore", name], cwd=ROOT, check=True)


def test_compose() -> None:
    checker = Path(sys.executable).with_name("check-jsonschema")
    schema = ["--builtin-schema", "vendor.compose-spec"]
    subprocess.run([checker, *schema, DEPLOY / "compose.yaml"], check=True)
    assert load("compose.yaml")["services"]["first"]["environment"].keys() == VARIABLES.keys()


def test_kubernetes() -> None:
    files = [(DEPLOY / name).read_text() for name in load("kustomization.yaml")["resources"]]
    objects = {each["kind"]: each for file in files for each in yaml.safe_load_all(file)}
    for each in objects.values():
        kubernetes_validate.validate(each, "1.35", strict=True)
    [container] = objects["Deployment"]["spec"]["template"]["spec"]["containers"]
    assert {variable["name"] for variable in container["env"]} == VARIABLES.keys()


@pytest.mark.parametrize(
    ("file", "call"), [("task-definition", "RegisterTaskDefinition"), ("service", "CreateService")]
)
def test_ecs_requests_fit_the_api_model(file: str, call: str) -> None:
    operation = botocore.session.Session().get_service_model("ecs").operation_model(call)
    request = json.loads((DEPLOY / f"ecs/{file}.json").read_text())
    botocore.validate.validate_parameters(request, operation.input_shape)


def test_ecs_gives_the_variables() -> None:
    [container] = load("ecs/task-definition.json")["containerDefinitions"]
    assert {secret["name"] for secret in container["secrets"]} == VARIABLES.keys()
