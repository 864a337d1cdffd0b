"""Containers with no engine: a chroot into a read-only root, on a network host of its own, as the given user.

The image is made from the Dockerfile's own lines. This machine's /usr and JDK stand in for its base.
"""

import glob
import json
import os
import re
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

import lab

JAVA_HOME = "/opt/java/openjdk"
BASE = ["/usr", "/etc/hosts", "/etc/nsswitch.conf", "/etc/alternatives", "/etc/java-*", "/etc/ssl/certs"]
PATIENCE = 300
# Many JVMs share few cores here, and none lives long enough to repay the optimising compiler.
JAVA_OPTIONS = "-XX:TieredStopAtLevel=1"


class Names:
    """Stands in for DNS, here and in the containers."""

    def __init__(self, folder):
        self.file, self.known = folder / "hosts", {}
        self.publish({"localhost": "127.0.0.1"})
        (folder / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
        for name in "hosts", "nsswitch.conf":
            lab.run("mount", "--bind", folder / name, f"/etc/{name}")

    def publish(self, addresses):
        self.known |= addresses
        self.file.write_text("".join(f"{ip} {name}\n" for name, ip in self.known.items()))


class Image:
    def __init__(self, release, root):
        self.root, self.host, self.user, self.folder = root, lab.Host(), "0:0", "/"
        self.environment = {"PATH": f"{JAVA_HOME}/bin:/usr/sbin:/usr/bin:/sbin:/bin", "JAVA_HOME": JAVA_HOME}
        self.commands, self.started = {}, []
        for name in "bin", "sbin", "lib", "lib64":
            (root / name).symlink_to(f"usr/{name}")
        (root / "etc").mkdir()
        (root / "etc/resolv.conf").write_text("nameserver 127.0.0.1\n")
        (root / "tmp").mkdir()
        (root / "tmp").chmod(0o1777)
        for verb, rest in re.findall(r"^([A-Z]+) (.*)", (release / "deploy/Dockerfile").read_text(), re.MULTILINE):
            if verb == "COPY":
                source, target = rest.split()
                (root / target[1:]).parent.mkdir(parents=True, exist_ok=True)
                lab.run("cp", "-a", release / source, root / target[1:])
            elif verb == "RUN":
                self.start(["sh", "-c", rest], writable=True).finish()
            elif verb == "ENV":
                self.environment |= dict(pair.split("=") for pair in rest.replace("$PATH", self.environment["PATH"]).split())
            elif verb == "USER":
                self.user = rest
            elif verb == "WORKDIR":
                self.folder = rest
            elif verb in ("ENTRYPOINT", "CMD", "HEALTHCHECK"):
                self.commands[verb] = json.loads(rest[rest.index("["):])
            else:
                assert verb in ("FROM", "EXPOSE"), f"{verb} is not imitated"

    def start(self, command, *, environment=None, mounts=None, host=None, user=None, capabilities=(), writable=False):
        """`mounts` gives the folder of this machine for each path in the container."""
        devices = {f"/dev/{name}": f"/dev/{name}" for name in ("null", "zero", "random", "urandom")}
        base = {path: path for pattern in BASE for path in glob.glob(pattern)} | {JAVA_HOME: os.environ["JAVA_HOME"]}
        # The mounts are made in the container's own namespace, so no clean-up can wander into them.
        steps = [["mount", "--bind", self.root, self.root]]
        for target, source in (base | devices | {"/proc": "/proc"} | (mounts or {})).items():
            point = self.root / target[1:]
            point.parent.mkdir(parents=True, exist_ok=True)
            point.mkdir(exist_ok=True) if Path(source).is_dir() else point.touch()
            steps.append(["mount", "--rbind", source, point])
        steps += [["mount", "-o", "remount,bind,ro", self.root / path[1:]] for path in [*base, *([] if writable else "/")]]

        variables = self.environment | (environment or {})
        variables["TARN_JAVA_OPTS"] = f"{JAVA_OPTIONS} {variables.get('TARN_JAVA_OPTS', '')}"
        uid, gid = (user or self.user).split(":")
        kept = [] if writable else ["--bounding-set=" + ",".join(["-all", *(f"+{name.lower()}" for name in capabilities)])]
        steps.append(["exec", "chroot", self.root, "setpriv", f"--reuid={uid}", f"--regid={gid}", "--clear-groups",
                      "--no-new-privs", "--pdeathsig=KILL", *kept, "env", "-i", "-C", self.folder,
                      *(f"{name}={value}" for name, value in variables.items()), *command])
        script = "\n".join(shlex.join(map(str, step)) for step in steps)
        self.started.append(Container([*(host or self.host).prefix, "unshare", "--mount", "sh", "-ec", script]))
        return self.started[-1]

    def tarn(self, words, **options):
        """Runs the image's entry point."""
        return self.start([*self.commands["ENTRYPOINT"], *words], **options)


class Container:
    def __init__(self, words):
        self.log = tempfile.NamedTemporaryFile("a")
        self.process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=self.log, stderr=self.log)

    def output(self):
        return Path(self.log.name).read_text()

    def is_running(self):
        assert self.process.poll() is None, self.output()
        return True

    def finish(self, expected=0):
        """Waits for its end, and returns what it printed."""
        assert self.process.wait(PATIENCE) == expected, self.output()
        return self.output()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.finish(128 + signal.SIGTERM)


def volume(folder, owner=0, group=0, mode=0o755):
    """An empty disk, as mkfs leaves it."""
    if not folder.exists():
        (folder / "lost+found").mkdir(0o700, parents=True)
        os.chown(folder, int(owner), int(group))
        folder.chmod(mode)
    return folder
