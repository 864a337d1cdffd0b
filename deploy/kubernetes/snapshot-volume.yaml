# A snapshot as a read-only volume, through the csi-s3 driver and the node's own cache. See docs/deployment.md.
apiVersion: v1
kind: Secret
metadata:
  name: imagenet-reader
  namespace: training
stringData:
  # From: tarn user add imagenet-reader --as trainer --bucket imagenet
  accessKeyID: ACCESS_KEY
  secretAccessKey: SECRET_KEY
  endpoint: http://tarn-cache.tarn.svc.cluster.local:9001
  region: us-east-1
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: imagenet-v1
spec:
  accessModes: [ReadOnlyMany]
  capacity:
    storage: 1Ti
  claimRef:
    name: imagenet-v1
    namespace: training
  csi:
    driver: ru.yandex.s3.csi
    # The snapshot, and optionally a prefix in it.
    volumeHandle: imagenet--snap-v1/train
    volumeAttributes:
      mounter: rclone
      # The driver ignores readOnly. A snapshot never changes, so listings may be kept.
      options: --read-only --s3-provider=Other --dir-cache-time=1000h --use-server-modtime
    controllerPublishSecretRef: &keys
      name: imagenet-reader
      namespace: training
    nodeStageSecretRef: *keys
    nodePublishSecretRef: *keys
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: imagenet-v1
  namespace: training
spec:
  accessModes: [ReadOnlyMany]
  storageClassName: ""
  volumeName: imagenet-v1
  resources:
    requests:
      storage: 1Ti
