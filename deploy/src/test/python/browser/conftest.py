import os
from pathlib import Path

import pytest
from chromium import Console
from harness import Server

SCREENSHOTS = os.environ.get("SCREENSHOTS")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    shared = Server(tmp_path_factory.mktemp("server"), TARN_CACHE_LISTEN="127.0.0.1:0")
    try:
        yield shared.start()
    finally:
        shared.kill()


@pytest.fixture(scope="session")
def browser(server, tmp_path_factory):
    shared = Console(server.endpoint, tmp_path_factory.mktemp("browser"), SCREENSHOTS and Path(SCREENSHOTS))
    yield shared
    shared.driver.quit()


@pytest.fixture
def console(browser, server):
    """Signed in as root. A test fails if the page threw, or tried what its policy forbids."""
    browser.sign_in(server.client_environment)
    yield browser
    assert browser.errors() == []
