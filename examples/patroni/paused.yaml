about: The leader's Patroni is paused while its PostgreSQL runs on. With no watchdog, two databases take writes.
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
  - pause: {target: holder, alone: true}
  - until: {holds: [a, b]}
  - sleep: 2s
expect: [single-leader]
