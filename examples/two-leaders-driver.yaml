about: A driver that ignores the loss of its session leads on beside its successor.
workload: election
client: exec:/usr/bin/python3 examples/leader_driver.py
clients: [a, b]
steps:
  - acquire: a
  - until: {holds: a}
  - acquire: b
  - until: {waits: b}
  - isolate: a
  - until: {holds: b}
  - heal: all
  - sleep: 2T
expect: [single-leader, loss-notice]
