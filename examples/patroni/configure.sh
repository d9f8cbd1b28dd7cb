#!/bin/sh
# Writes one Patroni's settings into its own folder. Debian's packages are patroni and postgresql.
set -eu
for bin in /usr/lib/postgresql/*/bin; do :; done
cat >"$ZK_DIR/patroni.yml" <<EOF
scope: demo
name: $ZK_CLIENT
zookeeper: {hosts: "$ZK_SERVERS"}
watchdog: {mode: "off"}  # By default Patroni arms /dev/watchdog, which would reset this machine.
restapi:
  listen: $ZK_HOST:$ZK_PORT2
  connect_address: $ZK_HOST:$ZK_PORT2
  authentication: {username: nobody, password: "$(cat /proc/sys/kernel/random/uuid)"}
bootstrap:
  dcs: {ttl: $((ZK_TIMEOUT_MS / 1000)), loop_wait: 1, retry_timeout: 1}
  initdb: [no-sync, no-locale, wal-segsize: "1"]
postgresql:
  bin_dir: $bin
  data_dir: $ZK_DIR/data
  pgpass: $ZK_DIR/pgpass
  listen: $ZK_HOST:$ZK_PORT
  connect_address: $ZK_HOST:$ZK_PORT
  use_unix_socket: true
  authentication: {superuser: {username: postgres}, replication: {username: replicator}}
  pg_hba: [local all all trust, host replication replicator samenet trust]
  basebackup: [no-sync, checkpoint: fast]
  parameters: {unix_socket_directories: $ZK_DIR, fsync: "off", shared_buffers: 8MB, dynamic_shared_memory_type: mmap}
EOF
