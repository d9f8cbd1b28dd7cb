about: >-
  A kazoo acquire that gives up can leave its znode in the queue, where everyone waits behind it.
libraries:
  kazoo: [2.8.0]
match:
  - property: progress
    cause: call never returned
    patterns:
      - the call was acquire
  - property: progress
    cause: orphan node
    patterns:
      - its create was not answered
      - it looked for its node after a reconnect, and its next create was not answered
      - its acquire had given up, and its connection had broken
  - property: progress
    cause: turn not taken
    patterns:
      - its create was not answered
      - it looked for its node after a reconnect, and its next create was not answered
      - its acquire had given up, and its connection had broken
trigger: >-
  Random faults reach it in the lock, semaphore and rwlock workloads. A semaphore takes a new inner Lock for each acquire,
  so it never finds the znode again. A read-write lock finds it only at the next acquire in the same mode.
cause: >-
  When a kazoo acquire gives up, it tries once to delete its znode. If the connection breaks then, the znode stays and
  blocks the queue while the session lives.
remedy: >-
  After a failed acquire, delete this session's children of the lock until a server answers, or restart the client.
link: https://github.com/python-zk/kazoo/blob/2.8.0/kazoo/recipe/lock.py
