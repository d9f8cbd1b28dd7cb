about: >-
  A lock or a semaphore that loses its create twice fails with "Path cannot be null", and leaves its node in the queue.
libraries:
  Curator: [5.4.0]
match:
  - property: progress
    cause: orphan node
    patterns:
      - it looked for its node after a reconnect, and its next create was not answered
  - property: progress
    cause: turn not taken
    patterns:
      - it looked for its node after a reconnect, and its next create was not answered
trigger: >-
  A create is lost on its way to the server, and then the reply to its repeat is lost too. The session survives both.
cause: >-
  After a lost create, Curator looks for its znode in a nested retry loop, and the end of that loop also ends the outer one.
  If the repeated create is lost too, it is not tried again and returns null. The lock then does not know which znode to delete.
remedy: >-
  If acquire throws an IllegalArgumentException, close the client and start a new one. The znode ends with the session.
link: https://github.com/apache/curator/blob/apache-curator-5.4.0/curator-client/src/main/java/org/apache/curator/connection/ThreadLocalRetryLoop.java
expect: [progress]
scenario: |
  workload: lock
  path: /locks/a
  client: curator
  session-timeout: 4s
  clients: [a, b]
  steps:
    - trap: {client: a, request: create, then: [drop, disconnect]}
    - trap: {client: a, reply: create, then: [drop, disconnect]}
    - acquire: a
    - until: {idle: a}
    - acquire: b
    - until: {waits: b}
twin:
  about: >-
    The same two losses, and a recipe that looks for its own node after each.
  replace:
    "client: curator": "client: reference"
    "{waits: b}": "{waits: b}\n  - release: a\n  - until: {holds: b}"
