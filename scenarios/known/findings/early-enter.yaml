about: >-
  A party passes Curator's DistributedDoubleBarrier before the others have arrived.
libraries:
  Curator: [5.4.0]
match:
  - property: barrier
    cause: entered too early
    patterns:
      - its connection broke during the call
trigger: >-
  The connection breaks after enter has made its znode and before it has listed the parties, and the session survives.
cause: >-
  The barrier takes any event of its watcher for the signal, also that of a reconnect, and does not count the parties again.
remedy: >-
  After enter, list the barrier's children, and wait until the znode ready is among them.
link: https://github.com/apache/curator/blob/apache-curator-5.4.0/curator-recipes/src/main/java/org/apache/curator/framework/recipes/barriers/DistributedDoubleBarrier.java
expect: [barrier]
scenario: |
  workload: barrier
  client: curator
  session-timeout: 4s
  clients: [a, b]
  steps:
    - trap: {client: a, request: getChildren, then: [drop, disconnect]}
    - enter: a
    - sleep: 1T
    - enter: b
    - until: {idle: [a, b]}
twin:
  about: >-
    The same lost listing, and a barrier that waits for the other party.
  replace:
    "client: curator": "client: reference"
