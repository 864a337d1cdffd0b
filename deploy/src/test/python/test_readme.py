"""The README's first commands, as written but for the port."""

import os
import re
import subprocess

from harness import ROOT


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
