about: >-
  A semaphore is granted on a lease that has expired, so it has too many holders.
libraries:
  kazoo: [2.8.0]
  Curator: [5.4.0]
match:
  - property: mutual-exclusion
    cause: too many holders
  - property: mutual-exclusion
    cause: claim kept after its node was gone
    patterns:
      - its lease was of an earlier session
trigger: >-
  Random faults reach it in the semaphore workload. The code is kazoo's
  Semaphore._inner_acquire and Curator's internalAcquire1Lease.
cause: >-
  The library takes a lease and then releases an inner lock. If the session ends in between, it finishes in the next
  one, and the acquire succeeds on a lease that is gone.
remedy: >-
  After an acquire, check that the lease's ephemeralOwner is the current session's id. If it is not, acquire again.
link: https://github.com/python-zk/kazoo/blob/2.8.0/kazoo/recipe/lock.py
expect: [mutual-exclusion]
scenario: |
  workload: semaphore
  client: kazoo
  clients: [a, b, c]
  steps:
    - acquire: b
    - until: {holds: b}
    - trap: {client: a, request: delete, then: [drop, disconnect, {expire: a}, {acquire: c}]}
    - acquire: a
    - until: {holds: [a, c]}
    - sleep: 1s
twin:
  about: >-
    A session that ends just after its lease was made, and a semaphore that does not go on with that lease.
  replace:
    "client: kazoo": "client: reference"
    "request: delete": "reply: create"
    "{holds: [a, c]}": "{holds: c}"
