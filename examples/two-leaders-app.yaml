about: An application that ignores the loss of its session leads on beside its successor.
workload: election
clients:
  a: &leader
    app: /usr/bin/python3 examples/leader.py $ZK_SERVERS $ZK_TIMEOUT_MS
    claims: became leader
    yields: stepped down
  b: *leader
steps:
  - until: {holds: holder}
  - isolate: {target: holder, for: 2T}
  - sleep: 4T
expect: [single-leader, loss-notice]
