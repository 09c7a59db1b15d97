# Two load tests. `make load-test` runs them and copies the reports out: see docs/docker.md.

x-heddle: &heddle
  image: ${IMAGE:-heddle}
  platform: linux/amd64
  networks: [closed]
  volumes:
    - ./scenarios:/app:ro,z
    - results:/results
  cpus: ${CPUS:-1}
  mem_limit: ${MEMORY:-512m}
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]

x-test: &test
  TARGET: http://server:8000
  DURATION: ${DURATION:-10s}
  RATE: ${RATE:-2000}
  P95_MS: ${P95_MS:-200}

services:
  # The HTTP scenario: two shards load the server, and then the report merges and judges their results.
  server:
    <<: *heddle
    command: serve server.mjs --host 0.0.0.0

  # load-test sets START_OPTION to --start-at=TIME. Its default is a space, as podman-compose takes no empty one.
  shard-0:
    <<: *heddle
    command: >-
      load http.mjs --shard 0/2 ${START_OPTION:- } ${OUT_OPTION:- } --no-thresholds --no-summary
      --json /results/shard-0.json
    environment: *test

  shard-1:
    <<: *heddle
    command: >-
      load http.mjs --shard 1/2 ${START_OPTION:- } ${OUT_OPTION:- } --no-thresholds --no-summary
      --json /results/shard-1.json
    environment: *test

  report:
    <<: *heddle
    command: >-
      report /results/shard-0.json /results/shard-1.json
      --json /results/http.json --html /results/http.html

  # The runtime scenario: message floods and worker churn, inside the limits above.
  runtime:
    <<: *heddle
    command: load runtime.mjs --json /results/runtime.json --html /results/runtime.html
    environment: *test

  # Optional, for watching a test while it runs: see docs/load-reports.md.
  prometheus:
    image: docker.io/prom/prometheus:v3.5.0
    profiles: [prometheus]
    command:
      - --config.file=/dev/null
      - --storage.tsdb.path=/prometheus
      - --web.enable-remote-write-receiver
    networks: [closed, published]
    ports: ['127.0.0.1:9090:9090']
    cap_drop: [ALL]
    security_opt: [no-new-privileges]

networks:
  # No way out, so the load reaches only these containers.
  closed:
    internal: true
  # An internal network cannot publish a port. Only Prometheus joins this one.
  published: {}

volumes:
  results:
