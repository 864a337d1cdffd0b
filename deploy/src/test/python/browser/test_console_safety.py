"""Few rights, sessions, hostile names and content, and other sites."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from chromium import HOST, OTHER_SITE
from harness import TARN, keys_of, run

MARKUP = "<img src=x onerror=\"document.title='ran'\">"
HOSTILE_KEYS = [
    MARKUP, "a/../b", "b", ".", "a/..", "x//y", "/lead", "%2e%2e/%41 +?#&=", "back\\slash", "line\nfeed\x01\x7f",
    "\u202etxt.exe", "עברית/模型 😀", "javascript:alert(1)", " space ", "__proto__", "it's (*)!",
]
SCRIPT = "document.documentElement.setAttribute('ran', origin)"
ACTIVE_CONTENT = {
    "page.html": ("text/html", f"<p>A report</p><script>{SCRIPT}</script>"),
    "picture.svg": ("image/svg+xml", '<svg xmlns="http://www.w3.org/2000/svg" width="200" height="90">'
                    f'<text y="50">A report</text><script>{SCRIPT}</script></svg>'),
    "data.xml": ("application/xml", f'<p xmlns="http://www.w3.org/1999/xhtml">A report<script>{SCRIPT}</script></p>'),
}


def test_a_user_with_one_bucket(console, server, s3, bucket, tmp_path):
    s3.create_bucket(Bucket="payroll")
    s3.put_object(Bucket=bucket, Key="1.txt", Body=b"A fine film.")
    s3.create_bucket(Bucket=f"{bucket}--snap-v1")
    console.click("Users")
    console.click("New user")
    console.fill("Name", "grace")
    console.fill("Work", "governance")
    console.fill("Buckets", bucket)
    console.click("Add")
    console.sees("never shown again")
    keys = {"AWS_ACCESS_KEY_ID": console.value("Access key"), "AWS_SECRET_ACCESS_KEY": console.value("Secret key")}
    console.confirm("Close")
    console.picture("users")
    console.click("Keys and policies", row="grace")
    console.click("Attach a policy")
    console.fill("Policy", "arn:aws:iam::aws:policy/AdministratorAccess")
    console.confirm("Attach")
    console.click("Remove", row="AdministratorAccess")
    console.confirm("Remove")
    console.click("Edit")
    policy = json.loads(console.value("Document"))
    policy["Statement"].append({"Effect": "Allow", "Action": "tarn:Restore", "Resource": f"arn:aws:s3:::{bucket}"})
    console.picture("policy")
    console.script("arguments[0].value = arguments[1]", console.field("Document"), json.dumps(policy))
    console.confirm("Save")
    console.click("Deactivate")
    console.confirm("Deactivate")
    console.click("Activate")
    console.confirm("Activate")
    console.picture("keys")

    console.sign_in(keys)
    console.sees(bucket)
    assert not {"payroll", "Overview", "Users", "Audit"} & set(console.text().split())
    console.click("Snapshots", row=bucket)
    console.click("Pin", row="v1")
    console.fill("Reason", "Evidence")
    console.confirm("Pin")
    console.sees("Evidence grace")
    assert not console.driver.find_element("xpath", "//button[contains(., 'Take a snapshot')]").is_enabled()
    console.picture("few-rights")
    console.click("More", row="v1")
    console.control("Restore")
    console.confirm("Close")
    console.click("Manifest", row="v1")
    console.click("Export")
    assert b" 12 1.txt\n" in console.take_download()[1]

    console.open("files", bucket=bucket)
    (tmp_path / "2.txt").touch()
    console.upload(tmp_path / "2.txt")
    console.sees("not authorized to perform s3:PutObject")
    console.click("Dismiss")
    for page in ["overview", "cache", "nodes", "users", "qos", "audit", "files"]:
        console.open(page, bucket="payroll")
        console.sees("You do not have access to this")
    console.picture("denied")

    run(TARN, "user", "remove", "grace", environment=server.client_environment)
    console.click("Buckets")
    console.sees("Your access key is no longer active")


def test_the_secret_is_not_kept_and_signing_out_ends_every_tab(console, server):
    access_key = server.client_environment["AWS_ACCESS_KEY_ID"]
    secret_key = server.client_environment["AWS_SECRET_ACCESS_KEY"]
    assert console.script("return [isSecureContext, crypto.subtle]") == [False, None]
    assert secret_key not in console.script("return JSON.stringify([sessionStorage, localStorage])")
    assert console.driver.get_cookies() == []
    first = console.driver.current_window_handle
    console.driver.switch_to.new_window("tab")
    console.open("buckets")
    console.click("Sign out")
    console.sees("Secret key")
    console.driver.close()
    console.driver.switch_to.window(first)
    console.sees("Secret key")
    assert console.script("return sessionStorage.length") == 0
    console.picture("sign-in")
    console.submit_keys(access_key, "wrong")
    console.sees("These keys are wrong")

    # A wrong clock does not keep anyone out, but the passing of time does.
    console.script("const real = Date.now; Date.now = () => real() - 86400e3")
    console.submit_keys(access_key, secret_key)
    console.sees("The store is")
    console.script("const real = Date.now; Date.now = () => real() + 13 * 3600e3")
    console.sees("Your session has expired")


def test_hostile_keys_stay_text_and_name_the_right_object(console, s3, bucket):
    for number, key in enumerate(HOSTILE_KEYS):
        s3.put_object(Bucket=bucket, Key=key, Body=f"content {number}.".encode(), Metadata={"note": MARKUP})
    console.open("files", bucket=bucket)
    console.sees(MARKUP, "line\\u000afeed\\u0001\\u007f", "\\u202etxt.exe")
    console.picture("hostile")

    # Follows every link, as a person could.
    folders, seen = [console.driver.current_url], []
    while folders:
        console.driver.get(folders.pop())
        console.settle()
        for link in console.script("return [...document.querySelectorAll('a.entry')].map(a => a.href)"):
            if "#/files" in link:
                folders.append(link)
            else:
                console.driver.get(link)
                console.settle()
                console.sees("content ", f"note {MARKUP}")
                seen.append(console.driver.find_element("tag name", "pre").text)
                assert console.script("return document.querySelectorAll('main img').length") == 0
    assert sorted(seen) == sorted(f"content {number}." for number in range(len(HOSTILE_KEYS)))

    for key in ["a/../b", "%2e%2e/%41 +?#&=", "line\nfeed\x01\x7f"]:
        console.open("object", bucket=bucket, key=key)
        console.click("Download")
        assert console.take_download()[1].decode() == f"content {HOSTILE_KEYS.index(key)}."
    console.open("object", bucket=bucket, key="a/../b")
    console.click("Delete")
    console.confirm("Delete")
    assert set(keys_of(s3, bucket)) == set(HOSTILE_KEYS) - {"a/../b"}


def test_an_objects_path_is_not_taken_for_a_bucket(console, bucket):
    console.open("files", bucket=f"{bucket}/key")
    console.sees("There is no such page")


def share_link(console, bucket, key):
    console.open("object", bucket=bucket, key=key)
    console.click("Share")
    console.click("Make the link")
    return console.value("Link")


def test_uploaded_content_never_runs(console, s3, bucket):
    for key, (kind, content) in ACTIVE_CONTENT.items():
        s3.put_object(Bucket=bucket, Key=key, Body=content.encode(), ContentType=kind, ACL="public-read")
        link = share_link(console, bucket, key)
        console.until(lambda: SCRIPT in console.text() or console.script(
            "return document.querySelector('.media img')?.naturalWidth"), "the preview")
        assert not console.script("return document.documentElement.hasAttribute('ran')")
        assert console.errors() == []
        for address in [link, f"{console.origin}/{bucket}/{key}"]:
            console.driver.get(address)
            assert "A report" in console.driver.page_source
            assert console.script("return [document.documentElement.hasAttribute('ran'), origin]") == [False, "null"]
        assert all("sandboxed" in error for error in console.errors())


def test_a_link_for_a_week_takes_the_secret_key(console, server, s3, bucket):
    s3.put_object(Bucket=bucket, Key="a/../b c", Body=b"shared")
    console.open("object", bucket=bucket, key="a/../b c")
    console.click("Share")
    console.fill("Valid for", "604800")
    console.fill("Your secret key", "wrong")
    console.click("Make the link")
    console.sees("That is not your secret key")
    console.fill("Your secret key", server.client_environment["AWS_SECRET_ACCESS_KEY"])
    console.click("Make the link")
    link = console.value("Link")
    console.picture("share")
    assert "X-Amz-Expires=604800" in link and "Security-Token" not in link
    request = Request(link.replace(HOST, "127.0.0.1"), headers={"Host": urlsplit(link).netloc})
    assert urlopen(request).read() == b"shared"


def test_another_site_can_neither_act_nor_frame(console, s3, bucket):
    s3.put_object(Bucket=bucket, Key="kept")
    page = f"""<iframe src="{console.origin}/_tarn/console/"></iframe><script>
        const post = (path, body) => fetch('{console.origin}' + path,
            {{method: 'POST', mode: 'no-cors', credentials: 'include', body}});
        Promise.allSettled([
            post('/_tarn/v1/create-snapshot', '{json.dumps({"snapshot": f"{bucket}--snap-forged"})}'),
            post('/{bucket}?delete', '<Delete><Object><Key>kept</Key></Object></Delete>'),
        ]).then(() => document.body.append('sent'))</script>"""

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(page.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        console.driver.get(f"http://{OTHER_SITE}:{site.server_port}/")
        console.sees("sent")
        site.shutdown()
    console.until(lambda: any("frame-ancestors" in error for error in console.errors()), "the frame's refusal")
    assert keys_of(s3, bucket) == ["kept"]
    assert s3.list_buckets(Prefix=f"{bucket}--snap-")["Buckets"] == []
    console.open("audit", type="denial")
    console.until(lambda: console.driver.refresh() or console.settle() or "admin:create-snapshot" in console.text(),
                  "the denial")


def test_an_outage_is_reported_and_passes(console):
    console.open("buckets")
    console.devtools("Network.enable")
    console.devtools("Network.setBlockedURLs", urls=["*/_tarn/v1/*"])
    console.click("Nodes")
    console.sees("The gateway does not answer")
    console.picture("outage")
    console.devtools("Network.setBlockedURLs", urls=[])
    console.sees("Capacity nodes")


def test_a_server_with_no_cache_says_so(console, new_server, monkeypatch):
    plain = new_server("--cache-listen", "off").start()
    plain.s3().create_bucket(Bucket="data")
    monkeypatch.setattr(console, "origin", f"http://{HOST}:{urlsplit(plain.endpoint).port}")
    console.sign_in(plain.client_environment)
    for page in ["cache", "residency"]:
        console.open(page, bucket="data")
        console.sees("This gateway has no cache")
