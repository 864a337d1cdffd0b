"""The commands of the governance guide and the pages beside it, as written."""

import re
import subprocess

from harness import ROOT, TARN


def test_the_guide(new_server, tmp_path):
    server = new_server().start()
    environment = server.client_environment | {"PATH": f"{TARN.parent}:{server.client_environment['PATH']}"}
    for page in ["governance.md", "manifest.md", "admin-api.md"]:
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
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


def test_admin_commands_over_http_and_https(server):
    def status(environment):
        return subprocess.run([TARN, "status"], env=environment, capture_output=True, text=True, timeout=60)

    assert server.endpoint in status(server.client_environment).stdout
    if server.certificate:
        untrusting = status(server.client_environment | {"AWS_CA_BUNDLE": ""})
        assert untrusting.returncode == 1 and "AWS_CA_BUNDLE" in untrusting.stderr


def test_a_stopped_server_is_named(new_server):
    server = new_server().start()
    server.stop()
    result = subprocess.run([TARN, "status"], env=server.client_environment, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and result.stderr.startswith(f"tarn: cannot reach {server.endpoint}")
