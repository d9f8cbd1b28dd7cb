about: A driver that reports a loss at once never holds the lock beside its successor.
workload: lock
client: exec:/usr/bin/python3 examples/driver.py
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
