# Four nodes on one Docker host, for trying a cluster out. docs/deployment.md shows how to make the .env file.
name: tarn

x-node: &node
  image: ${TARN_IMAGE:-tarn:0.1.0}
  environment:
    TARN_CLUSTER_SECRET: ${TARN_CLUSTER_SECRET:?make one with openssl rand -hex 32}
    TARN_ROOT_ACCESS_KEY: ${TARN_ROOT_ACCESS_KEY:?choose the root keys}
    TARN_ROOT_SECRET_KEY: ${TARN_ROOT_SECRET_KEY:?choose the root keys}
    TARN_METRICS_TOKEN: ${TARN_METRICS_TOKEN:-}
    TARN_PEERS: node1:9100,node2:9100,node3:9100
    TARN_CLUSTER_BIND: 0.0.0.0:9100
  restart: unless-stopped
  stop_grace_period: 60s
  mem_limit: 2g
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  ulimits:
    nofile: 524288

services:
  node1:
    <<: *node
    command: [node, "--cluster-listen=node1:9100"]
    volumes: ["node1:/data"]
  node2:
    <<: *node
    command: [node, "--cluster-listen=node2:9100"]
    volumes: ["node2:/data"]
  node3:
    <<: *node
    command: [node, "--cluster-listen=node3:9100"]
    volumes: ["node3:/data"]
  node4:
    <<: *node
    command: [node, "--cluster-listen=node4:9100", "--roles=storage,gateway,cache", "--cache-listen=0.0.0.0:9001"]
    volumes: ["node4:/data"]
    ports: ["127.0.0.1:9000:9000", "127.0.0.1:9001:9001"]

volumes:
  node1:
  node2:
  node3:
  node4:
