# The order of the HTTP scenario, which `docker compose run report` in this folder follows.
# load-test keeps the order itself and skips this file, because podman-compose would run the shards a second time.

services:
  shard-0:
    depends_on: [server]
  shard-1:
    depends_on: [server]
  report:
    depends_on:
      shard-0: { condition: service_completed_successfully }
      shard-1: { condition: service_completed_successfully }
