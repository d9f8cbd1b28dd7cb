format: 1
name: two-holders
workload: lock
runtime: local
server: bundled
client: go-zk
servers: 1
session-timeout: 1s
tick: 100ms
seed: 1
clients:
  a: {}
  b: {}
expect: [mutual-exclusion, loss-notice]
steps:
  - acquire: a
  - until: {holds: a}
  - expire: a
  - acquire: b
  - until: {holds: b}
  - sleep: 1.5T
