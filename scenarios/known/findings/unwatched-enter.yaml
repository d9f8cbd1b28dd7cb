about: >-
  A party whose session ends as it enters Curator's DistributedDoubleBarrier waits there for ever.
libraries:
  Curator: [5.4.0]
match:
  - property: barrier
    cause: stuck at a barrier
    patterns:
      - it did not watch again in its new session
trigger: >-
  The session ends after enter has watched the znode ready, and before it has made its own znode.
cause: >-
  The retry policy repeats the create in the next session, but nothing sets the watch again.
remedy: >-
  Give enter a time limit, and have the round tried again on a new path if it runs out.
link: https://github.com/apache/curator/blob/apache-curator-5.4.0/curator-recipes/src/main/java/org/apache/curator/framework/recipes/barriers/DistributedDoubleBarrier.java
expect: [barrier]
scenario: |
  workload: barrier
  clients:
    a: {use: curator, options: {retry: brief}}
    b: {use: curator}
  steps:
    - trap: {client: a, request: create, then: [{isolate: {client: a, for: 2T}}, drop]}
    - enter: a
    - sleep: 4T
    - enter: b
    - sleep: 3T
twin:
  about: >-
    The same end of a session, and a barrier that does not go on waiting without a watch.
  replace:
    "{use: curator, options: {retry: brief}}": "{}"
    "{use: curator}": "{}"
