about: A server that has been without a quorum for two seconds serves reads, to clients that accept that.
workload: config
server: apache
session-timeout: 4s # Faults last in proportion to it, and so outlast those two seconds.
tick: 200ms
zoo.cfg: {readonlymode.enabled: true, localSessionsEnabled: true, localSessionsUpgradingEnabled: true}
clients:
  writer: reference
  a: {use: kazoo, reaches: [s1], options: &accepts {read-only: accept}}
  b: {use: kazoo, reaches: [s2], options: *accepts}
  c: {use: kazoo, reaches: [s3], options: *accepts}
