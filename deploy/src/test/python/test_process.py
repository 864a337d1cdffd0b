"""Starting and stopping, and what a user sees meanwhile."""

import errno
import re
import signal
import socket
import stat
from pathlib import Path

import pytest
from awscrt.checksums import crc32c
from harness import run_tarn, wait_for


def assert_refused(result, reason):
    assert (result.returncode, result.stdout) == (1, "")
    assert re.fullmatch(f"tarn: .*{reason}.*\n", result.stderr), result.stderr


def test_first_start_is_quiet_private_and_tidy(new_server, tmp_path):
    (tmp_path / "tmp").mkdir()
    server = new_server(
        data=tmp_path / "it's $HOME é", LC_ALL="C", TARN_JAVA_OPTS=f"-Djava.io.tmpdir={tmp_path}/tmp").start()
    assert server.s3().list_buckets()["Buckets"] == []
    assert stat.S_IMODE((server.data / "root-keys.sh").stat().st_mode) == 0o600
    loaded = Path(f"/proc/{server.process.pid}/maps").read_text()
    assert re.search("/lib/native/librocksdbjni", loaded) and re.search("/lib/native/.*epoll", loaded)

    server.kill()
    assert re.fullmatch(r"Tarn \S+ is ready at .*loss of the disk\.\n", server.output(), re.DOTALL)
    assert server.client_environment["AWS_SECRET_ACCESS_KEY"] not in server.output()
    assert list((tmp_path / "tmp").iterdir()) == []


def test_sigterm_lets_an_upload_finish(new_server):
    server = new_server().start()
    banner, s3 = server.output(), server.s3(request_checksum_calculation="when_required", signature_version="s3v4")
    s3.create_bucket(Bucket="work")
    host, target = s3.generate_presigned_url("put_object", {"Bucket": "work", "Key": "k"}).split("/", 3)[2:]
    address = ("127.0.0.1", int(host.split(":")[1]))

    def stopped_listening():
        with socket.socket() as probe:
            probe.settimeout(0.2)
            return probe.connect_ex(address) == errno.ECONNREFUSED

    with socket.create_connection(address, timeout=30) as upload, upload.makefile("rb") as reply:
        upload.sendall(f"PUT /{target} HTTP/1.1\r\nHost: {host}\r\nContent-Length: 4\r\n"
                       "Expect: 100-continue\r\n\r\n".encode())
        assert b" 100 " in reply.readline()
        server.process.terminate()
        # In bursts, so that some connections arrive at the very moment that it closes.
        wait_for(lambda: any(stopped_listening() for _ in range(200)), "the listener to close")
        upload.sendall(b"late")
        assert b"HTTP/1.1 200 " in reply.read()
    assert server.process.wait(timeout=30) == 128 + signal.SIGTERM
    assert server.output() == banner

    secret = server.client_environment["AWS_SECRET_ACCESS_KEY"]
    assert server.start().s3(secret).get_object(Bucket="work", Key="k")["Body"].read() == b"late"


def test_second_server_on_a_folder_is_refused(new_server):
    first = new_server(TARN_ROOT_ACCESS_KEY="operator", TARN_ROOT_SECRET_KEY="a long 'secret'").start()
    assert_refused(run_tarn("server", "--data", first.data, "--listen", "127.0.0.1:0"), "another Tarn server")
    assert not (first.data / "root-keys.sh").exists()
    assert "long" not in first.output()
    first.s3().create_bucket(Bucket="unharmed")


def test_taken_port_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert_refused(run_tarn("server", "--data", tmp_path, "--listen", f"127.0.0.1:{port}"), f"{port}.*in use")


def test_unusable_tls_files_are_refused(tmp_path):
    server = ["server", "--data", tmp_path / "data", "--listen", "127.0.0.1:0"]
    pem = tmp_path / "my.pem"
    assert_refused(run_tarn(*server, "--tls-cert", pem, "--tls-key", pem), "cannot read.*my.pem")
    pem.write_text("not PEM")
    assert_refused(run_tarn(*server, "--tls-cert", pem, "--tls-key", pem), "cannot use.*my.pem")


def test_unknown_formats_are_refused_by_name(new_server):
    server = new_server().start()
    server.stop()
    for name in ["root-keys.sh", "metadata/namespace/format", "metadata/containers/format", "nodes/2/identity"]:
        file = server.data / name
        known = file.read_text()
        newer = known.replace("1", "77", 1)
        line, trailer, _ = newer.partition("crc ")  # with a wrong CRC, a node would only count as damaged
        file.write_text(f"{line}crc {crc32c(line.encode()):08x}\n" if trailer else newer)
        assert_refused(run_tarn("server", "--data", server.data, "--listen", "127.0.0.1:0"), "format.*77")
        file.write_text(known)


def test_config_file_chooses_ipv6_and_a_scheme(new_server, tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    (tmp_path / "tarn.conf").write_text("listen = [::1]:0\nscheme = rs-6-3\n")
    server = new_server("--config", tmp_path / "tarn.conf", TARN_LISTEN="").start()
    assert server.endpoint.startswith("http://[::1]:")
    assert "any 3 of its node folders" in server.output()
    assert len(list((server.data / "nodes").iterdir())) == 9
    server.s3().create_bucket(Bucket="six")
