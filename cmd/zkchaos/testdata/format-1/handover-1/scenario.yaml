format: 1
name: handover
workload: lock
runtime: local
server: bundled
client: reference
servers: 1
session-timeout: 2s
tick: 200ms
seed: 1
clients:
  a: {}
  b: {}
steps:
  - acquire: a
  - until: {holds: a}
  - acquire: b
  - until: {waits: b}
  - disconnect: b
  - release: a
  - until: {holds: b}
