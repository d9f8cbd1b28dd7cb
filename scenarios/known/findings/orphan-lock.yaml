about: >-
  go-zookeeper's Lock fails after a lost reply and leaves its node in the queue, where everyone waits behind it for
  ever.
libraries:
  go-zookeeper/zk: [1.0.4]
match:
  - property: progress
    cause: orphan node
    patterns:
      - its create was not answered
      - it looked for its node after a reconnect, and its next create was not answered
      - its acquire had given up
      - its acquire had given up, and its connection had broken
      - it had released or given up its claim
trigger: >-
  The reply to the create is lost, and the reconnect takes a moment.
cause: >-
  If the connection breaks during go-zookeeper's Lock or Unlock, the call fails and can leave its znode. The session
  lives on, so all others wait behind that znode.
remedy: >-
  After such an error, delete this session's children of the lock, and repeat that until a server answers. Closing the
  connection also removes them.
link: https://github.com/samuel/go-zookeeper/issues/229
expect: [progress]
scenario: |
  workload: lock
  path: /locks/a
  client: go-zk
  clients: [a, b]
  steps:
    - trap: {client: a, reply: create, then: [drop, disconnect, refuse], for: 0.5s}
    - acquire: a
    - until: {trapped: a}
    - acquire: b
    - until: {waits: b}
    - until: {idle: a}
    - until: {connected: a}
twin:
  about: >-
    The same lost reply, and a recipe that looks for its own node until it has an answer.
  replace:
    "client: go-zk": "client: reference"
    "{idle: a}": "{holds: a}\n  - release: a"
    "{connected: a}": "{holds: b}"
