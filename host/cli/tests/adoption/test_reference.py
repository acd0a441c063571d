# SPDX-License-Identifier: BSD-3-Clause
"""The API reference, in a real browser."""

import json
import shutil
from collections.abc import Iterator
from urllib.request import urlopen

import pytest
from playwright.sync_api import Page, expect, sync_playwright

from running import PATIENT_MS, Server

expect.set_options(timeout=PATIENT_MS)


@pytest.fixture
def page(server: Server) -> Iterator[Page]:
    """Fails the test if the page throws, breaks its content policy or asks another host."""
    faults: list[str] = []
    logged: list[str] = []
    requested: list[str] = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda message: logged.append(message.text))
        page.on("request", lambda request: requested.append(request.url))
        page.goto(f"{server.url}/docs")
        expect(page.get_by_role("heading", level=1)).to_contain_text("Velocity")
        yield page
    assert faults + [line for line in logged if "Content Security Policy" in line] == []
    assert [url for url in requested if not url.startswith(f"{server.url}/")] == []


def test_reference_shows_the_whole_document(page: Page, server: Server) -> None:
    document = json.load(urlopen(f"{server.url}/openapi.json"))
    sections = page.eval_on_selector_all("section", "all => all.map(s => [s.id, s.textContent])")
    shown = dict(sections)
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            assert method.upper() + path in shown[operation["operationId"]]
    for name, schema in document["components"]["schemas"].items():
        assert all(field in shown[f"schema-{name}"] for field in schema.get("properties", []))
    links = page.eval_on_selector_all("a[href^='#']", "all => all.map(a => a.hash.slice(1))")
    assert set(links) == set(shown)
    assert "undefined" not in page.inner_text("body")


def test_reference_sends_its_example_and_shows_replies_as_text(page: Page, server: Server) -> None:
    record = page.locator("#record")
    record.get_by_text("Send it to this server").click()
    record.get_by_label("X-Deadline-Ms").fill(str(PATIENT_MS))
    send, reply = record.get_by_role("button"), record.get_by_role("status")
    send.click()
    expect(reply).to_contain_text("UNAUTHENTICATED")

    page.get_by_label("API key").fill(server.key)
    send.click()
    expect(reply).to_contain_text('"value": "14950"')

    record.get_by_label("Body").fill('{"<b>bold</b>": 1}')
    send.click()
    expect(reply).to_contain_text("<b>bold</b>")
