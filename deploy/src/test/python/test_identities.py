"""Users and roles with the AWS CLI, boto3 and `tarn user`, over HTTP and HTTPS."""

import json
import ssl
import urllib.request

import boto3
import pytest
from botocore.config import Config
from harness import error_of, run_tarn


def policy(**statement):
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]}


def aws(server, *words):
    return json.loads(server.aws(*words, "--output", "json").stdout or "{}")


def client(server, service, access_key, secret_key, token=None, **config):
    return boto3.client(
        service, endpoint_url=server.endpoint, region_name="us-east-1", aws_access_key_id=access_key,
        aws_secret_access_key=secret_key, aws_session_token=token, verify=server.client_environment.get("AWS_CA_BUNDLE"),
        config=Config(retries={"total_max_attempts": 1}, **config))


def add_user(server, work, bucket):
    user = server.add_user(work, bucket)
    return user["AWS_ACCESS_KEY_ID"], user["AWS_SECRET_ACCESS_KEY"]


def test_cli_gives_and_takes_a_right(server, bucket):
    document = policy(Action="s3:ListBucket", Resource=f"arn:aws:s3:::{bucket}")
    aws(server, "iam", "create-user", "--user-name", "ann")
    aws(server, "iam", "put-user-policy", "--user-name", "ann", "--policy-name", "p", "--policy-document", json.dumps(document))
    assert aws(server, "iam", "get-user-policy", "--user-name", "ann", "--policy-name", "p")["PolicyDocument"] == document
    key = aws(server, "iam", "create-access-key", "--user-name", "ann")["AccessKey"]
    ann = client(server, "s3", key["AccessKeyId"], key["SecretAccessKey"])
    assert ann.list_objects_v2(Bucket=bucket)["KeyCount"] == 0
    aws(server, "iam", "delete-user-policy", "--user-name", "ann", "--policy-name", "p")
    assert error_of(ann.list_objects_v2, Bucket=bucket)["Code"] == "AccessDenied"


def test_a_session_signs_links_forms_and_admin_calls(server, s3, bucket):
    trust = policy(Action="sts:AssumeRole", Principal={"AWS": aws(server, "sts", "get-caller-identity")["Arn"]})
    role = aws(server, "iam", "create-role", "--role-name", "admin", "--assume-role-policy-document", json.dumps(trust))
    aws(server, "iam", "attach-role-policy", "--role-name", "admin", "--policy-arn", "arn:aws:iam::aws:policy/AdministratorAccess")
    session = aws(server, "sts", "assume-role", "--role-arn", role["Role"]["Arn"], "--role-session-name", "job")["Credentials"]
    keys = session["AccessKeyId"], session["SecretAccessKey"], session["SessionToken"]

    s3.put_object(Bucket=bucket, Key="k", Body=b"hello")
    tls = ssl.create_default_context(cafile=server.certificate)
    for version in "s3", "s3v4":
        signer = client(server, "s3", *keys, signature_version=version)
        link = signer.generate_presigned_url("get_object", {"Bucket": bucket, "Key": "k"})
        assert ("AWSAccessKeyId" in link) == (version == "s3")
        with urllib.request.urlopen(link, context=tls) as reply:
            assert reply.read() == b"hello"

        form = signer.generate_presigned_post(bucket, version)
        parts = [f'--edge\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
                 for name, value in (form["fields"] | {"file": "posted"}).items()]
        post = urllib.request.Request(form["url"], "".join([*parts, "--edge--\r\n"]).encode(),
                                      {"Content-Type": "multipart/form-data; boundary=edge"})
        urllib.request.urlopen(post, context=tls).close()
        assert s3.get_object(Bucket=bucket, Key=version)["Body"].read() == b"posted"

    link = client(server, "sts", *keys).generate_presigned_url("get_caller_identity", HttpMethod="GET")
    with urllib.request.urlopen(link, context=tls) as reply:
        assert b":assumed-role/admin/job<" in reply.read()

    variables = dict(zip(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"], keys, strict=True))
    assert run_tarn("snapshot", "create", bucket, "v1", **server.client_environment | variables).returncode == 0


@pytest.mark.parametrize("work", ["pipeline", "trainer", "governance"])
def test_only_a_pipeline_writes_and_none_shares(server, s3, bucket, work):
    user = client(server, "s3", *add_user(server, work, bucket))
    s3.put_object(Bucket=bucket, Key="k", Body=b"hello")
    s3.create_bucket(Bucket=f"{bucket}--snap-v1")
    assert user.get_object(Bucket=f"{bucket}--snap-v1", Key="k")["Body"].read() == b"hello"
    if work == "pipeline":
        user.put_object(Bucket=bucket, Key="new")
    else:
        assert error_of(user.put_object, Bucket=bucket, Key="new")["Code"] == "AccessDenied"
    public = policy(Action="s3:GetObject", Principal="*", Resource=f"arn:aws:s3:::{bucket}/*")
    assert error_of(user.put_bucket_policy, Bucket=bucket, Policy=json.dumps(public))["Code"] == "AccessDenied"
    assert error_of(user.put_object_acl, Bucket=bucket, Key="k", ACL="public-read")["Code"] == "AccessDenied"
    assert error_of(user.put_object, Bucket=bucket, Key="k", ACL="public-read")["Code"] == "AccessDenied"


def test_keys_survive_a_crash(new_server):
    server = new_server().start()
    keys = add_user(server, "trainer", "data")
    server.kill()
    assert ":user/trainer-" in client(server.start(), "sts", *keys).get_caller_identity()["Arn"]
    assert not any(keys[1].encode() in file.read_bytes() for file in server.folder.rglob("*") if file.is_file())
