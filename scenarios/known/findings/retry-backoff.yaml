about: >-
  A kazoo watcher whose read has failed several times sleeps on after it is connected again, so its view stays stale.
libraries:
  kazoo: [2.8.0]
match:
  - property: view-convergence
    cause: stale view
    patterns:
      - its read failed with its connection, and it watched again only later
      - it was notified while a lost read awaited its repeat, and watched again only later
trigger: >-
  The read that follows a notification or a reconnect loses its connection several times in a row.
cause: >-
  ChildrenWatch and DataWatch sleep before they repeat a failed read, and twice as long at each further failure. A reconnect
  does not end the sleep, and the watcher reads nothing until it is over. It grows to an hour in ChildrenWatch, and to a minute in DataWatch.
  The client's other watchers wait too, since one thread handles all notifications.
remedy: >-
  For ChildrenWatch, give KazooClient a command_retry with a small max_delay. DataWatch has a retry of its own, so start a
  new DataWatch when a session listener hears CONNECTED.
link: https://github.com/python-zk/kazoo/blob/2.8.0/kazoo/retry.py
expect: [view-convergence]
scenario: |
  workload: registry
  client: kazoo
  clients:
    subscriber: {options: {retry: default}}
    provider: {}
  steps:
    - watch: {client: subscriber, path: /services/b}
    - until: {idle: subscriber}
    - trap: {client: subscriber, request: getChildren, then: [drop, disconnect]}
    - trap: {client: subscriber, request: getChildren, then: [drop, disconnect]}
    - trap: {client: subscriber, request: getChildren, then: [drop, disconnect]}
    - trap: {client: subscriber, request: getChildren, then: [drop, disconnect]}
    - trap: {client: subscriber, request: getChildren, then: [drop, disconnect]}
    - trap: {client: subscriber, request: getChildren, then: [drop, disconnect]}
    - trap: {client: subscriber, request: getChildren, then: [drop, disconnect]}
    - trap: {client: subscriber, request: getChildren, then: [drop, disconnect]}
    - register: {client: provider, path: /services/b}
    - until: {sees: subscriber, path: /services/b, members: [provider], within: 150T}
twin:
  about: >-
    The same lost reads, and a subscriber whose sleeps between them stay short.
  replace:
    "retry: default": "retry: brief"
