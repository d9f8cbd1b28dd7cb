about: The servers start from a snapshot, which has the workloads' paths and the node of a session that is yet to expire.
server: >-
  exec:/usr/bin/python3 examples/servers/from_snapshot.py
  java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp /usr/share/java/zookeeper.jar:/usr/share/java/slf4j-simple.jar
  org.apache.zookeeper.server.quorum.QuorumPeerMain
clients: 3
