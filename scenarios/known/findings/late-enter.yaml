about: >-
  A party waits for ever to enter a double barrier that the others have passed.
libraries:
  Curator: [5.4.0]
  kazoo: [2.8.0]
match:
  - property: barrier
    cause: stuck at a barrier
    patterns:
      - the call was enter
trigger: >-
  A party is slow to list the others, or repeats its enter after a lost reply, and another has begun to leave by then.
  An overloaded machine can do that with no fault.
cause: >-
  An enter that lists the parties only after another has left counts too few, and waits for a notification that has
  already come. For Curator, that cause is read from its source.
remedy: >-
  Give enter a time limit, and have the round tried again on a new path if it runs out.
link: https://github.com/apache/curator/blob/apache-curator-5.4.0/curator-recipes/src/main/java/org/apache/curator/framework/recipes/barriers/DistributedDoubleBarrier.java
