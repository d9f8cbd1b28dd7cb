about: >-
  A CuratorCache whose listing of the children is lost misses a new child until the list changes again.
libraries:
  Curator: [5.4.0]
match:
  - property: view-convergence
    cause: stale view
    patterns:
      - it read again after a reconnect, but did not list the children
trigger: >-
  A child is made while the client is disconnected, and the connection breaks again while the cache catches up. One break
  leaves the view stale for a second or two. After four, the policy ExponentialBackoffRetry(1000, 3) gives up.
cause: >-
  CuratorCache stores the parent's cversion before it has listed the children. After the next reconnect it sees the same
  cversion and does not list them, so only the retry policy can still do that.
remedy: >-
  Use a retry policy that sleeps briefly and never gives up, such as RetryForever(200). Or start a new cache after each reconnect.
link: https://github.com/apache/curator/blob/apache-curator-5.4.0/curator-recipes/src/main/java/org/apache/curator/framework/recipes/cache/CuratorCacheImpl.java
expect: [view-convergence]
scenario: |
  workload: registry
  session-timeout: 4s
  clients:
    subscriber: {use: curator, options: {retry: default}}
    provider: {}
  steps:
    - watch: {client: subscriber, path: /services/b}
    - until: {idle: subscriber}
    - refuse: subscriber
    - disconnect: subscriber
    - register: {client: provider, path: /services/b}
    - until: {idle: provider}
    - heal: subscriber
    - trap: {client: subscriber, request: getChildren, then: [drop, disconnect]}
    - trap: {client: subscriber, request: getChildren, then: [drop, disconnect]}
    - trap: {client: subscriber, request: getChildren, then: [drop, disconnect]}
    - trap: {client: subscriber, request: getChildren, then: [drop, disconnect]}
    - sleep: 5T
twin:
  about: >-
    The same lost listings, and a subscriber that repeats them until one is answered.
  replace:
    "retry: default": "retry: brief"
