# examples/queue: three heddle processes take BullMQ jobs from Redis. See docs/docker.md.

name: heddle-queue

x-heddle: &heddle
  image: ${IMAGE:-heddle}
  platform: linux/amd64
  networks: [closed]
  volumes:
    - ../examples/queue:/app:ro,z
  environment:
    REDIS_URL: redis://redis:6379
  depends_on: [redis]
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]

services:
  redis:
    image: ${REDIS_IMAGE:-redis:7}
    # Jobs outlive a restart of Redis, and none is evicted.
    command: redis-server --appendonly yes --maxmemory-policy noeviction
    networks: [closed]
    volumes:
      - jobs:/data

  worker:
    <<: *heddle
    command: work.mjs
    restart: unless-stopped
    stop_grace_period: 30s
    deploy:
      replicas: 3

  submit:
    <<: *heddle
    command: submit.mjs
    profiles: [submit]

networks:
  # Redis has no password, so nothing else may reach it.
  closed:
    internal: true

volumes:
  jobs:
