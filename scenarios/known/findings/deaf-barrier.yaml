about: >-
  A party that reconnects while it waits at kazoo's DoubleBarrier waits there for ever.
libraries:
  kazoo: [2.8.0]
match:
  - property: barrier
    cause: stuck at a barrier
    patterns:
      - it did not set its watch again after a reconnect
      - it did not watch again in its new session
trigger: >-
  The connection breaks during enter or leave, however briefly. An election among the servers is enough.
cause: >-
  kazoo drops all its watches when a connection breaks, and calls each with an event of type NONE. DoubleBarrier
  ignores that event, and goes on waiting with no watch.
remedy: >-
  Use a barrier that looks again after every event, and not only after CREATED or DELETED.
link: https://github.com/python-zk/kazoo/blob/2.8.0/kazoo/recipe/barrier.py
expect: [barrier]
scenario: |
  workload: barrier
  client: kazoo
  clients: [a, b]
  steps:
    - enter: a
    - until: {quiet: a}
    - disconnect: a
    - until: {connected: a}
    - enter: b
    - sleep: 3T
twin:
  about: >-
    The same broken connection, and a barrier that still watches after it.
  replace:
    "client: kazoo": "client: reference"
