about: >-
  A Curator lock whose delete is lost several times sleeps on after it is connected again, and its znode blocks the queue meanwhile.
libraries:
  Curator: [5.4.0]
match:
  - property: progress
    cause: orphan node
    patterns:
      - its delete was not answered, and its call repeated that only later
  - property: progress
    cause: turn not taken
    patterns:
      - its delete was not answered, and its call repeated that only later
trigger: >-
  The delete of a release loses its connection several times in a row, and the session survives.
cause: >-
  ExponentialBackoffRetry sleeps before each repeat, for a random time whose limit doubles. A reconnect does not end the sleep.
  With the policy of Curator's guide, the third sleep takes up to 7 s.
remedy: >-
  Give ExponentialBackoffRetry a small maxSleepMs, or use a policy with a short and fixed sleep.
link: https://github.com/apache/curator/blob/apache-curator-5.4.0/curator-client/src/main/java/org/apache/curator/retry/ExponentialBackoffRetry.java
