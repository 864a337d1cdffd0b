image:
  # No image is published: build deploy/Dockerfile, and push it to a registry of yours.
  repository: tarn
  tag: ""  # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []  # such as [{name: registry-keys}]

# A Secret with the keys cluster-secret, root-access-key, root-secret-key and metrics-token.
# If this is empty, the first install makes one. Set it if the chart is rendered away from the cluster, as by Argo CD.
existingSecret: ""
# A Secret with tls.crt, tls.key and ca.crt, for HTTPS on both Services.
tlsSecret: ""
# A Secret with master.key, from "tarn key generate". Without it the master key follows from the cluster's secret.
masterKeySecret: ""

clusterDomain: cluster.local
# Keeps a manager's members on different hosts, and the storage pods too. Turn it off only to try the chart out.
onePerHost: true

# For every node, such as ["--rebuild-after=30m"].
args: []
# Flags for the JVM. Raise the memory limits along with -Xmx.
javaOptions: ""
podAnnotations: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault

# Each set of pods below may also have its own args, resources, nodeSelector, tolerations and priorityClassName.
resources:
  requests:
    cpu: "1"
    memory: 2Gi
  limits:
    memory: 2Gi

metadata:
  replicas: 3
  size: 20Gi
  storageClass: ""
  # Fills empty volumes from the newest backup on the storage pods. See docs/deployment.md.
  recover: false
  recoverArgs: []  # such as [--accept-loss]

# One StatefulSet for each entry that has replicas. Add one for each rack, with a "rack" and a "nodeSelector".
# An upgrade restarts a pod of each at once. With several, set "updateStrategy: OnDelete" and delete the pods in turn.
storage:
  capacity:
    replicas: 4
    class: capacity
    disks: 1
    size: 100Gi
    storageClass: ""
  nvme:
    replicas: 0
    class: nvme
    disks: 1
    size: 100Gi
    storageClass: ""

gateway:
  replicas: 2
  # For the audit log.
  size: 1Gi
  storageClass: ""
  serviceType: ClusterIP
  serviceAnnotations: {}

cache:
  enabled: true
  # The hosts that get a cache. Helm merges maps: to use another label, also set this one to null.
  nodeSelector:
    nvidia.com/gpu.present: "true"
  tolerations:
    - key: nvidia.com/gpu
      operator: Exists
  # A folder of the host, best on NVMe. The chart uses NAMESPACE/RELEASE in it.
  hostPath: /var/lib/tarn-cache
  size: 100GiB
  # The other caches reach this one at its host's address. That outlasts the pod, so it keeps its share of the data.
  hostPort: 9100
  # Caches of one group share their disks. "$(NODE_NAME)" keeps a full copy on each host.
  group: ""

# With a path, the chart has a Job that warms the caches.
warm:
  path: ""  # such as s3://imagenet--snap-v1/train/
  pin: false
  # A Secret with a trainer's AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
  keysSecret: ""
