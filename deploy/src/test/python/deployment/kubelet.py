"""Runs the pods of rendered manifests as Kubernetes would, as far as the chart relies on it."""

import base64
import re

import lab
from container import volume


class Pod:
    def __init__(self, cluster, name, owner, host):
        self.cluster, self.name, self.host, self.container = cluster, name, host, None
        self.owner, self.spec = owner, owner["spec"]["template"]["spec"]
        self.labels = owner["spec"]["template"].get("metadata", {}).get("labels", {})
        self.main, = self.spec["containers"]

    def port(self, name):
        return next(port["containerPort"] for port in self.main["ports"] if port["name"] == name)

    def probe(self, kind):
        request = self.main[f"{kind}Probe"]["httpGet"]
        return f"http://{self.host.ip}:{self.port(request['port'])}{request['path']}"

    def start(self):
        for container in self.spec.get("initContainers", []):
            self._run(container).finish()
        self.container = self._run(self.main)
        return self.container

    def _run(self, container):
        image = self.cluster.image
        variables = {entry["name"]: self._value(entry) for entry in container.get("env", [])}
        words = [re.sub(r"\$\$|\$\((\w+)\)", lambda found: variables[found[1]] if found[1] else "$", word)
                 for word in container.get("command", image.commands["ENTRYPOINT"]) + container.get("args", [])]
        rights = self.spec["securityContext"] | container["securityContext"]
        assert rights["readOnlyRootFilesystem"] and self.spec["enableServiceLinks"] is False
        return image.start(
            words, environment=variables, host=self.host, user=f"{rights['runAsUser']}:{rights['runAsGroup']}",
            capabilities=rights["capabilities"].get("add", []),
            mounts={mount["mountPath"]: self._volume(mount["name"]) for mount in container.get("volumeMounts", [])})

    def _value(self, entry):
        if "value" in entry:
            return entry["value"]
        if secret := entry["valueFrom"].get("secretKeyRef"):
            return self.cluster.secrets[secret["name"]][secret["key"]]
        fields = {"metadata.name": self.name, "spec.nodeName": self.host.name, "status.hostIP": self.host.ip}
        return fields[entry["valueFrom"]["fieldRef"]["fieldPath"]]

    def _volume(self, name):
        folder = self.cluster.folder / self.name / name
        if name in [claim["metadata"]["name"] for claim in self.owner["spec"].get("volumeClaimTemplates", [])]:
            return volume(folder, group=self.spec["securityContext"]["fsGroup"], mode=0o2775)
        source, = [entry for entry in self.spec["volumes"] if entry["name"] == name]
        if "hostPath" in source:
            return volume(self.cluster.folder / self.host.name / source["hostPath"]["path"][1:])
        volume(folder, mode=0o777 if "emptyDir" in source else 0o755)
        if secret := source.get("secret"):
            content = self.cluster.secrets[secret["secretName"]]
            for item in secret.get("items", [{"key": key, "path": key} for key in content]):
                (folder / item["path"]).write_text(content[item["key"]])
        return folder


class Cluster:
    """Each pod has a host to itself, so a host's port is the pod's."""

    def __init__(self, image, folder, manifests, gpu_hosts):
        self.image, self.folder, self.manifests = image, folder, manifests
        self.secrets = {name: {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}
                        for name, secret in self.all("Secret")}
        self.pods = [Pod(self, f"{name}-{number}", owner, lab.Host())
                     for name, owner in self.all("StatefulSet") for number in range(owner["spec"]["replicas"])]
        self.pods += [Pod(self, f"{name}-{host.name}", owner, host)
                      for name, owner in self.all("DaemonSet") for host in gpu_hosts]

    def all(self, kind):
        return [(found["metadata"]["name"], found) for found in self.manifests if found["kind"] == kind]

    def selected(self, labels):
        return [pod for pod in self.pods if labels.items() <= pod.labels.items()]

    def role(self, name):
        return self.selected({"app.kubernetes.io/component": name})

    def records(self):
        """What DNS says while no pod is ready. A Service's address is its first pod's."""
        records = {}
        for name, service in self.all("Service"):
            spec, domain = service["spec"], f"{name}.{service['metadata']['namespace']}.svc.cluster.local"
            pods = self.selected(spec["selector"])
            assert all(pod.port(port["targetPort"]) == port["port"] for pod in pods for port in spec["ports"])
            if spec.get("clusterIP") != "None":
                records[domain] = pods[0].host.ip
            elif spec["publishNotReadyAddresses"]:
                records |= {f"{pod.name}.{domain}": pod.host.ip for pod in pods
                            if pod.owner["spec"].get("serviceName") == name}
        return records
