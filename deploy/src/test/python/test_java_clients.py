"""Runs the JUnit tests of ../java-clients, which `./verify clients` has compiled, in one JVM."""

import os
from pathlib import Path

from harness import ROOT, run

BUILT = ROOT / "deploy/src/test/java-clients/target"


def test_aws_sdk_minio_hadoop_and_iceberg(server, bucket, pipeline, tmp_path):
    tools = Path(os.environ["JAVA_HOME"]) / "bin"
    flags = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g", "--enable-native-access=ALL-UNNAMED",
             f"-Djava.io.tmpdir={tmp_path}", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"]
    if server.certificate:
        run(tools / "keytool", "-importcert", "-noprompt", "-file", server.certificate,
            "-keystore", tmp_path / "trust.p12", "-storepass", "changeit", environment=pipeline)
        flags += [f"-Djavax.net.ssl.trustStore={tmp_path}/trust.p12", "-Djavax.net.ssl.trustStorePassword=changeit"]
    result = run(
        tools / "java", *flags, "-cp", f"{BUILT}/test-classes:{(BUILT / 'classpath').read_text()}",
        "org.junit.platform.console.ConsoleLauncher", "execute", "--select-package=io.tarn.clients",
        "--include-engine=junit-jupiter", "--fail-if-no-tests", "--disable-ansi-colors",
        environment=pipeline | {"BUCKET": bucket}, check=False)
    print((result.stdout + result.stderr).decode())  # shown if the test fails
    assert result.returncode == 0
