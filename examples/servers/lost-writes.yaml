name: lost-writes
about: A follower that loses its leader while it catches up keeps the new epoch without the data. It wins the next election, and a committed write is undone.
link: https://issues.apache.org/jira/browse/ZOOKEEPER-4643
workload: config
server: apache
runtime: local # in Docker what is already being delayed still arrives after a cut
session-timeout: 8s
tick: 400ms
clients: [writer]
expect: [linearizability, session-order]
steps:
  - watch: writer
  - set: {client: writer, value: old}
  - until: {sees: writer, value: old}
  - kill: s1
  - sleep: 1s # s1 may have led
  - until: {connected: [s2, s3, writer]}
  - set: {client: writer, value: new} # committed on s2 and s3
  - until: {sees: writer, value: new}
  - kill: s3
  - delay: {target: s1, to: s2, by: 200ms} # holds open the moment between NEWLEADER and UPTODATE
  - sleep: 1s # for s2 to miss its quorum
  - start: s1
  - isolate: leader # waits for s2 to lead, by when s1 has taken its epoch
  - start: s3
  - until: {connected: [s1, s3]}
  - get: {client: writer, barrier: write}
  - until: {idle: writer}
