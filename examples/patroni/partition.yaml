about: The leader is cut off, and later loses its session. Each time Patroni has demoted it before another takes writes.
workload: election
path: /service/demo/leader
session-timeout: 6s
start-timeout: 4m
clients:
  a: &patroni
    user: postgres
    setup: sh examples/patroni/configure.sh
    app: env -C $ZK_DIR patroni patroni.yml
    env: {PGHOST: $ZK_DIR, PGPORT: $ZK_PORT, PGUSER: postgres, TZ: UTC}
    ready: no action\. I am
    ask:
      run: psql -XAtc "select 'takes writes' where not pg_is_in_recovery()"
      every: 500ms
      claims: takes writes
    teardown: awk 'NR == 7 {print $2}' $ZK_DIR/data/postmaster.pid | xargs -r ipcrm -m  # what a killed PostgreSQL leaves
  b: *patroni
steps:
  - until: {holds: holder}
  - isolate: {target: holder, for: 1.5T}
  - sleep: 1.5T
  - until: {holds: holder}
  - expire: {client: holder, by: silence}
  - until: {holds: holder}
