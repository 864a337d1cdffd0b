"""Writes a sample data folder with this version, for every later one to open: `python write_sample.py NAME`, as root.

It makes NAME.zip and NAME.txt in cli/src/test/samples. The text is what StoredFoldersTest asks of the folder, and the
answers in it are worked out here from what was sent. The server chooses only IDs, a user's keys and the signature.
"""

import base64
import hashlib
import http.client
import io
import json
import os
import re
import socket
import subprocess
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path
from urllib.parse import quote, urlencode

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from harness import MIB, ROOT, Server, isolate_environment, wait_for

SAMPLES = ROOT / "cli/src/test/samples"
HOME = Path("/srv")
KEYS = ("throwaway-root", "throwaway-root-secret")
FORM = {"content-type": "application/x-www-form-urlencoded"}
SSE = "x-amz-server-side-encryption"
LAST_DAY = "2099-12-31T00:00:00Z"
# Locks, diagnostics, and 16 MiB of noise: the server makes them again.
LEFT_OUT = re.compile(r"ballast|lock|LOCK|in_use\.lock|LOG.*")

Headers = dict[str, str]


def content(name: str, size: int) -> bytes:
    """Its period is prime: it packs well, and yet a misplaced page shows."""
    return (hashlib.shake_128(name.encode()).digest(251) * (size // 251 + 1))[:size]


def md5(data: bytes) -> bytes:
    return hashlib.md5(data).digest()


def b64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def xml(tag: str, *children: object) -> str:
    return f"<{tag}>{''.join(map(str, children))}</{tag}>"


def found(tag: str, text: str) -> str:
    return re.findall(f"<{tag}>(.*?)</{tag}>", text)[0]


def fields(**values: object) -> list[str]:
    return [f'has "{name}":{json.dumps(value)}' for name, value in values.items()]


def policy(action: str, resource: str, **more: object) -> str:
    statement = {"Effect": "Allow", "Action": action, "Resource": f"arn:aws:s3:::{resource}"} | more
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def completion(etags: dict[int, str]) -> str:
    parts = [xml("Part", xml("PartNumber", number), xml("ETag", etag)) for number, etag in etags.items()]
    return xml("CompleteMultipartUpload", *parts)


class Sample:
    """Writes to a server, and notes what its folder must answer from then on."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.reads: list[str] = []
        self.writes: list[str] = []

    def send(self, line: str, body: bytes | str = b"", headers: Headers | None = None) -> tuple[Headers, str]:
        method, target = line.split(" ")
        data = body.encode() if isinstance(body, str) else body
        request = AWSRequest(method, self.server.endpoint + target, data=data,
                             headers={"content-md5": b64(md5(data))} | (headers or {}))
        S3SigV4Auth(Credentials(*KEYS), "iam" if target == "/" else "s3", "us-east-1").add_auth(request)
        connection = http.client.HTTPConnection(self.server.endpoint.removeprefix("http://"), timeout=120)
        connection.request(method, target, data, dict(request.headers))
        reply = connection.getresponse()
        text = reply.read().decode()
        connection.close()
        assert reply.status < 300 and '"type":"error"' not in text, f"{line}: {text}"
        return {name.lower(): value for name, value in reply.getheaders()}, text

    def admin(self, call: str, /, **request: object) -> list[dict]:
        return [json.loads(line) for line in self.send(f"POST /_tarn/v1/{call}", json.dumps(request))[1].splitlines()]

    def iam(self, action: str, **parameters: str) -> str:
        return self.send("POST /", urlencode({"Action": action, "Version": "2010-05-08"} | parameters), FORM)[1]

    def expect(self, line: str, *clauses: str, status: int = 200, send: Headers | None = None,
               last: bool = False) -> None:
        """A step that changes the store goes `last`."""
        sent = [f"send {name}: {value}" for name, value in (send or {}).items()]
        (self.writes if last else self.reads).append("\n  ".join([line, *sent, *clauses, f"status {status}"]))

    def expect_admin(self, call: str, request: dict, *clauses: str) -> None:
        self.expect(f"POST /_tarn/v1/{call}", f"body {json.dumps(request)}", *clauses)

    def expect_bytes(self, path: str, data: bytes, shows: Headers | None = None, send: Headers | None = None) -> None:
        headers = [f"header {name}: {value}" for name, value in (shows or {}).items()]
        self.expect(f"GET {path}", *headers, f"sha256 {hashlib.sha256(data).hexdigest()}", send=send)
        if len(data) > MIB:
            self.expect(f"GET {path}", f"sha256 {hashlib.sha256(data[900_001:MIB + 7]).hexdigest()}", status=206,
                        send={"range": f"bytes=900001-{MIB + 6}"} | (send or {}))

    def expect_objects(self, bucket: str, objects: dict[str, bytes]) -> None:
        self.expect(f"GET /{bucket}?list-type=2", f"keys {' '.join(sorted(objects))}")
        for key, data in objects.items():
            self.expect_bytes(f"/{bucket}/{quote(key)}", data)

    def expect_writable(self, bucket: str, key: str = "new") -> None:
        self.expect(f"PUT /{bucket}/{key}", "body written later", last=True)
        self.expect(f"GET /{bucket}/{key}", "has written later", last=True)

    def put(self, path: str, size: int, headers: Headers | None = None) -> bytes:
        """Expects the object back, with these headers."""
        data = content(path, size)
        self.send(f"PUT {path}", data, headers)
        self.expect_bytes(path, data, (headers or {}) | {"etag": f'"{md5(data).hex()}"'})
        return data

    def start_upload(self, path: str, parts: dict[int, bytes], headers: Headers) -> tuple[str, dict[int, str]]:
        target = f"{path}?uploadId={found('UploadId', self.send(f'POST {path}?uploads', headers=headers)[1])}"
        return target, {number: self.send(f"PUT {target}&partNumber={number}", part)[0]["etag"]
                        for number, part in parts.items()}

    def put_parts(self, path: str, sizes: dict[int, int], headers: Headers) -> None:
        parts = {number: content(f"{path} {number}", size) for number, size in sizes.items()}
        target, etags = self.start_upload(path, parts, headers)
        self.send(f"POST {target}", completion(etags))
        etag = f'"{md5(b"".join(map(md5, parts.values()))).hex()}-{len(parts)}"'
        self.expect_bytes(path, b"".join(parts.values()), headers | {"etag": etag})

    def configure(self, target: str, root: str, *children: str) -> None:
        self.send(f"PUT {target}", xml(root, *children))
        self.expect(f"GET {target}", *(f"has {leaf}" for leaf in re.findall(r"<\w+>[^<]+</\w+>", "".join(children))))


def objects(s: Sample, bucket: str) -> None:
    small = s.put(f"/{bucket}/small", 1000, {"content-type": "text/x-sample", "x-amz-meta-colour": "deep blue"})
    s.configure(f"/{bucket}/small?tagging", "Tagging", xml("TagSet", xml("Tag", xml("Key", "a"), xml("Value", "b"))))
    s.put(f"/{bucket}/empty", 0)
    s.put(f"/{bucket}/{quote('données/模型')}", 5000, {"x-amz-storage-class": "STANDARD_IA"})
    s.put(f"/{bucket}/striped", MIB + 300_000)
    s.put_parts(f"/{bucket}/parts", {1: 5 * MIB, 3: 777}, {})
    s.send(f"PUT /{bucket}/copy", headers={"x-amz-copy-source": f"/{bucket}/small"})
    s.expect_bytes(f"/{bucket}/copy", small)
    checksum = {"x-amz-checksum-crc32": b64(zlib.crc32(small).to_bytes(4))}
    s.send(f"PUT /{bucket}/summed", small, checksum)
    s.expect_bytes(f"/{bucket}/summed", small, checksum, send={"x-amz-checksum-mode": "ENABLED"})
    s.send(f"PUT /{bucket}/deleted", small)
    s.send(f"DELETE /{bucket}/deleted")

    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        member = tarfile.TarInfo("member")
        member.size = 6
        tar.addfile(member, io.BytesIO(b"inside"))
    s.send(f"PUT /{bucket}/tar", archive.getvalue())
    s.send(f"GET /{bucket}/tar?member=member")  # leaves its index in the cache
    s.expect_bytes(f"/{bucket}/tar?member=member", b"inside")
    s.expect(f"GET /{bucket}?list-type=2", "keys copy données/模型 empty parts small striped summed tar")

    upload, etags = s.start_upload(f"/{bucket}/unfinished", {1: b"begun earlier"}, {})
    s.expect(f"GET /{bucket}?uploads", "keys unfinished")
    s.expect(f"POST {upload}", f"body {completion(etags)}", last=True)
    s.expect(f"GET /{bucket}/unfinished", "has begun earlier", last=True)
    s.expect(f"DELETE /{bucket}/small", status=204, last=True)
    s.expect(f"GET /{bucket}/copy", f"sha256 {hashlib.sha256(small).hexdigest()}", last=True)


def settings(s: Sample, bucket: str) -> None:
    s.configure(f"/{bucket}?tagging", "Tagging", xml("TagSet", xml("Tag", xml("Key", "team"), xml("Value", "x"))))
    s.configure(f"/{bucket}?cors", "CORSConfiguration",
                xml("CORSRule", xml("AllowedMethod", "GET"), xml("AllowedOrigin", "https://example.org")))
    s.configure(f"/{bucket}?publicAccessBlock", "PublicAccessBlockConfiguration", xml("BlockPublicPolicy", "true"))
    s.configure(f"/{bucket}?ownershipControls", "OwnershipControls",
                xml("Rule", xml("ObjectOwnership", "ObjectWriter")))
    # No key matches, or the sample would change with the date.
    s.configure(f"/{bucket}?lifecycle", "LifecycleConfiguration", xml(
        "Rule", xml("Status", "Enabled"), xml("Filter", xml("Prefix", "tmp/")), xml("Expiration", xml("Days", 7))))
    s.admin("set-scheme", bucket=bucket, scheme="rs-3-1")
    s.expect_admin("get-scheme", {"bucket": bucket}, *fields(scheme="rs-3-1"))
    s.put(f"/{bucket}/striped", MIB + 100_000)
    s.admin("set-schedule", bucket=bucket, everySeconds=86_400, keep=3)
    s.expect_admin("list-schedules", {}, *fields(bucket=bucket, everySeconds=86_400, keep=3))
    s.admin("set-qos", bucket=bucket, maxIops=12_345)
    s.expect_admin("list-qos", {}, *fields(name=bucket, maxIops=12_345))
    s.admin("set-quota", bucket=bucket, maxObjects=2)
    s.expect_admin("bucket-usage", {"bucket": bucket}, *fields(bytes=MIB + 100_000, objects=1, maxObjects=2))
    s.expect_writable(bucket)
    s.expect(f"PUT /{bucket}/third", "body x", "has QuotaExceeded", status=403, last=True)


def versions(s: Sample, bucket: str) -> None:
    def put(key: str, data: bytes, headers: Headers | None = None) -> str:
        version = s.send(f"PUT /{bucket}/{key}", data, headers)[0].get("x-amz-version-id", "null")
        s.expect_bytes(f"/{bucket}/{key}?versionId={version}", data)
        return f"versionId={version}"

    put("a", b"unversioned")
    s.configure(f"/{bucket}?versioning", "VersioningConfiguration", xml("Status", "Enabled"))
    put("a", b"older")
    put("a", b"newer")
    put("covered", b"under a marker")
    marker = s.send(f"DELETE /{bucket}/covered")[0]["x-amz-version-id"]
    s.expect(f"GET /{bucket}/covered", "header x-amz-delete-marker: true", status=404)
    s.expect(f"DELETE /{bucket}/covered?versionId={marker}", status=204, last=True)
    s.expect(f"GET /{bucket}/covered", "has under a marker", last=True)

    s.configure(f"/{bucket}?object-lock", "ObjectLockConfiguration", xml("ObjectLockEnabled", "Enabled"),
                xml("Rule", xml("DefaultRetention", xml("Mode", "GOVERNANCE"), xml("Days", 30))))
    put("retained", b"retained",
        {"x-amz-object-lock-mode": "COMPLIANCE", "x-amz-object-lock-retain-until-date": LAST_DAY})
    s.expect(f"GET /{bucket}/retained?retention", "has COMPLIANCE", f"has {LAST_DAY[:-1]}")
    # Unlike a retention, a legal hold refuses at any date.
    held = put("held", b"held", {"x-amz-object-lock-legal-hold": "ON"})
    s.expect(f"DELETE /{bucket}/held?{held}", status=403, send={"x-amz-bypass-governance-retention": "true"})
    s.expect(f"GET /{bucket}?versions", "keys a a a covered covered held retained")
    s.expect_objects(bucket, {"a": b"newer", "held": b"held", "retained": b"retained"})


def history(s: Sample, bucket: str) -> None:
    first, second, clone = f"{bucket}--snap-v1", f"{bucket}--snap-v2", f"{bucket}-clone"
    v1 = {"dir/changed": b"first", "kept": b"kept", "removed": b"removed"}
    for key, data in v1.items():
        s.send(f"PUT /{bucket}/{key}", data)
    s.admin("create-snapshot", snapshot=first, message="The first set")
    s.send(f"PUT /{bucket}/dir/changed", b"second")
    s.send(f"DELETE /{bucket}/removed")
    s.admin("create-snapshot", snapshot=second)
    s.admin("restore", bucket=bucket, snapshot=first, prefix="dir/")
    s.admin("clone", source=first, bucket=clone)
    s.send(f"DELETE /{clone}/kept")
    s.send(f"PUT /{clone}/model", b"model", {"x-amz-meta-tarn-inputs": second})
    s.expect_objects(first, v1)
    s.expect_objects(second, {"dir/changed": b"second", "kept": b"kept"})
    s.expect_objects(bucket, {"dir/changed": b"first", "kept": b"kept"})
    s.expect_objects(clone, {"dir/changed": b"first", "model": b"model", "removed": b"removed"})
    s.expect_admin("list-snapshots", {"bucket": bucket}, *fields(message="The first set", objects=3, bytes=16))
    s.expect_admin("diff", {"from": first, "to": second}, *fields(added=0, changed=1, removed=1))
    s.expect_admin("lineage", {"name": second}, *fields(bucket=clone, key="model", uses=1))
    s.expect_writable(clone, "removed")
    s.expect(f"GET /{first}/removed", "has removed", last=True)
    s.expect(f"PUT /{clone}--snap-later", last=True)
    s.expect(f"GET /{clone}--snap-later?list-type=2", "keys dir/changed model removed", last=True)

    s.admin("pin", snapshot=first, reason="For good", until=LAST_DAY)
    s.expect_admin("list-pins", {"name": first}, *fields(reason="For good", until=LAST_DAY))
    s.expect(f"DELETE /{first}", "has pinned", status=403)
    s.admin("warm-cache", bucket=first, pin=True)

    manifest = [line["text"] for line in s.admin("manifest", snapshot=first) if line["type"] == "line"]
    assert manifest[5:-5] == [f"{hashlib.sha256(data).hexdigest()} {len(data)} {key}" for key, data in v1.items()]
    (HOME / "sample" / f"{bucket}.manifest").write_text("".join(f"{line}\n" for line in manifest))
    s.expect_admin("manifest", {"snapshot": first}, *(f'has "{line}"' for line in manifest))


def encrypted(s: Sample, bucket: str) -> None:
    s.admin("create-key", name=bucket)
    s.put(f"/{bucket}/sse-s3", 17_000, {SSE: "AES256"})  # two frames
    s.put_parts(f"/{bucket}/parts", {2: 100}, {SSE: "AES256"})
    data, key = content(bucket, 100), b"a throwaway key of 32 characters"
    s.send(f"PUT /{bucket}/sse-kms", data, {SSE: "aws:kms", f"{SSE}-aws-kms-key-id": bucket})
    s.expect_bytes(f"/{bucket}/sse-kms", data, {SSE: "aws:kms"})
    customer = {f"{SSE}-customer-algorithm": "AES256", f"{SSE}-customer-key": b64(key),
                f"{SSE}-customer-key-md5": b64(md5(key))}
    s.send(f"PUT /{bucket}/sse-c", data, customer)
    s.expect_bytes(f"/{bucket}/sse-c", data, send=customer)
    s.expect(f"GET /{bucket}/sse-c", status=400)
    s.configure(f"/{bucket}?encryption", "ServerSideEncryptionConfiguration", xml("Rule", xml(
        "ApplyServerSideEncryptionByDefault", xml("SSEAlgorithm", "aws:kms"), xml("KMSMasterKeyID", bucket))))
    s.expect_writable(bucket)

    # Paused, so that nothing calls the remote again. It cannot copy the SSE-C object.
    s.admin("add-mirror", name=bucket, bucket=bucket, remote="far", remoteBucket="copies", prefix=f"{bucket}/")
    s.admin("run-mirror", name=bucket)
    s.admin("pause-mirror", name=bucket)
    s.expect_admin("list-mirrors", {"name": bucket}, *fields(state="paused", remote="far", uncopied=1))
    s.expect_admin("list-uncopied", {"name": bucket}, *fields(key="sse-c"))


def compressed(s: Sample, bucket: str) -> None:
    s.admin("set-compression", bucket=bucket, compression=True)
    s.put(f"/{bucket}/ends-in-row", 100_000)
    s.put(f"/{bucket}/ends-in-table", MIB + 70_000)
    s.put(f"/{bucket}/encrypted", MIB + 70_000, {SSE: "AES256"})
    assert s.admin("bucket-usage", bucket=bucket)[0]["savedBytes"] > 2 * MIB
    s.expect_admin("bucket-usage", {"bucket": bucket}, *fields(compression=True, bytes=2 * MIB + 240_000))


def identities(s: Sample, name: str) -> None:
    """The bucket, the user, the group, the policy and the role all have this name."""
    arn = "arn:aws:iam::000000000000:"
    s.iam("CreateUser", UserName=name)
    keys = s.iam("CreateAccessKey", UserName=name)
    (HOME / "sample" / f"{name}.keys").write_text(f"{found('AccessKeyId', keys)}\n{found('SecretAccessKey', keys)}\n")
    s.iam("PutUserPolicy", UserName=name, PolicyName=name, PolicyDocument=policy("s3:GetObject", f"{name}/inline"))
    s.iam("CreatePolicy", PolicyName=name, PolicyDocument=policy("s3:GetObject", f"{name}/group"))
    s.iam("CreateGroup", GroupName=name)
    s.iam("AttachGroupPolicy", GroupName=name, PolicyArn=f"{arn}policy/{name}")
    s.iam("AddUserToGroup", GroupName=name, UserName=name)
    user = {"AWS": f"{arn}user/{name}"}
    s.send(f"PUT /{name}?policy", policy("s3:GetObject", f"{name}/bucket", Principal=user))
    for key in "inline", "group", "bucket", "acl", "private":
        s.send(f"PUT /{name}/{key}", key, {"x-amz-acl": "authenticated-read" if key == "acl" else "private"})
        s.expect(f"GET /{name}/{key}", f"as {name}", status=403 if key == "private" else 200)
    trust = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": user}]}
    s.iam("CreateRole", RoleName=name, AssumeRolePolicyDocument=json.dumps(trust))
    s.expect("POST /", f"body Action=GetRole&Version=2010-05-08&RoleName={name}", f"has {arn}role/{name}", send=FORM)


def fill(s: Sample, prefix: str) -> None:
    for write in objects, settings, versions, history, encrypted, compressed, identities:
        bucket = f"{prefix}-{write.__name__}"
        s.send(f"PUT /{bucket}")
        write(s, bucket)


def write_store(server: Server, remote: Server) -> Sample:
    """Everything is written twice: once to be flushed and erasure-coded, and once to be found only in the log."""
    s = Sample(server)
    Sample(remote).send("PUT /copies")
    s.admin("add-remote", name="far", url=remote.endpoint, accessKey=KEYS[0], secretKey=KEYS[1])
    s.expect_admin("list-remotes", {}, *fields(name="far", url=remote.endpoint))
    s.admin("set-tier-policy", hotReads=5)
    s.expect_admin("tier-status", {}, *fields(hotReads=5))
    fill(s, "flushed")
    before = set(server.data.rglob("*.shard"))
    server.stop()
    server.start()
    wait_for(lambda: set(server.data.rglob("*.shard")) - before and not any(s.admin("status")[0]["backlog"].values()),
             "the re-encoding", seconds=300)
    server.stop()
    server.start()
    tables = set(server.data.rglob("*.sst"))
    fill(s, "logged")
    s.admin("set-audit", dataAccess=True)
    s.expect_admin("get-audit", {}, *fields(dataAccess=True))
    s.admin("create-backup")
    server.kill()
    assert tables and tables == set(server.data.rglob("*.sst")), "the second half must not be flushed"
    return s


def pack(folder: Path) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as packed:
        for path in sorted(folder.rglob("*")):
            if not LEFT_OUT.fullmatch(path.name):
                assert path.is_dir() or bytes(ROOT) not in path.read_bytes(), f"{path} names this machine's path"
                packed.write(path, path.relative_to(folder))
    return archive.getvalue()


def new_server(folder: Path) -> Server:
    data = folder / "data"
    data.mkdir(parents=True)
    (data / "master.key").write_text(f"# A throwaway key\ntarn-master-key-1:{'0' * 64}\n")
    (data / "root-keys.sh").write_text("# Tarn root keys, format 1\n"
                                       f"export AWS_ACCESS_KEY_ID={KEYS[0]}\nexport AWS_SECRET_ACCESS_KEY={KEYS[1]}\n")
    server = Server(folder, "--cache-size", "16MiB", data=data)
    server.log = HOME / f"{folder.name}.log"
    return server


def main(name: str) -> None:
    archive, steps = SAMPLES / f"{name}.zip", SAMPLES / f"{name}.txt"
    if archive.exists() or steps.exists():
        sys.exit(f"There is already a sample {name}, and a sample never changes. Choose another name.")
    isolate_environment()
    # A store records its path, and RocksDB the host's name. This process gets neutral ones of its own.
    os.unshare(os.CLONE_NEWNS | os.CLONE_NEWUTS)
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", HOME], check=True)
    socket.sethostname("localhost")
    server, remote = new_server(HOME / "sample"), new_server(HOME / "remote")
    try:
        sample = write_store(server.start(), remote.start())
    finally:
        for each in server, remote:
            if each.process:
                each.kill()
    (HOME / "sample/README").write_text("A store for tests. Every key in it is a throwaway, and opens nothing else.\n")
    archive.write_bytes(pack(HOME / "sample"))
    steps.write_text("\n\n".join([*sample.reads, "--- writes", *sample.writes]) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
