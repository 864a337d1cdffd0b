"""How the admin commands reach a server."""

import subprocess

from harness import TARN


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
