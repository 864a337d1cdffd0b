"""The manual's commands work as written, but for the ports, and its links lead somewhere."""

import os
import re
import subprocess

import pytest
from harness import ROOT, TARN

RUNNABLE_PAGES = ["guides/pipelines", "guides/training", "guides/governance", "guides/operators", "security", "admin-api"]


def test_quick_start(new_server):
    readme = (ROOT / "README.md").read_text()
    start, upload = re.findall(r"```sh\n(.*?)```", readme, re.DOTALL)[:2]
    server = new_server()
    for name in ["tarn", "README.md"]:
        (server.folder / name).symlink_to(ROOT / name)
    server.start(["bash", "-c", "exec " + start])

    upload, endpoints = re.subn(r"http://127\.0\.0\.1:9000", server.endpoint, upload)
    assert endpoints == 1
    environment = os.environ | {"AWS_ENDPOINT_URL": server.endpoint}
    subprocess.run(["bash", "-ec", upload], cwd=server.folder, env=environment, check=True)
    assert server.s3().get_object(Bucket="demo", Key="README.md")["Body"].read().decode() == readme


@pytest.mark.parametrize("page", RUNNABLE_PAGES)
def test_a_page_on_a_new_server(new_server, tmp_path, page):
    server = new_server().start()
    environment = server.client_environment | {"PATH": f"{TARN.parent}:{server.client_environment['PATH']}"}
    text = (ROOT / f"docs/{page}.md").read_text().replace("http://127.0.0.1:9001", server.cache_endpoint())
    blocks = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    assert blocks
    for commands, expected in (step for block in blocks for step in steps(block)):
        result = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", commands], cwd=tmp_path, env=environment, text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=120)
        assert result.returncode == 0, commands + result.stdout
        for line in expected.splitlines():
            assert line.removeprefix("#> ") in result.stdout, commands


def steps(block):
    """Each run of commands, with the `#>` lines after it."""
    return re.findall(r"((?:^(?!#>).*\n)+)((?:^#>.*\n)*)", block, re.MULTILINE)


def test_every_link_leads_somewhere():
    links = [(page, link) for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
             for link in re.findall(r"]\((?!https?:)([^)]+)\)", prose(page))]
    assert links
    assert [f"{page.name}: {link}" for page, link in links if not resolves(page, link)] == []


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
    return anchor in (re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
