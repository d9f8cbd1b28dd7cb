name: upgrade
about: Under load, Debian's release gives way to the one in ZOOKEEPER_HOME, server by server, and then comes back.
workload: config
server: apache:debian
clients: 3
steps:
  - load: clients
  - sleep: 0.5T
  - replace: {servers: servers, with: apache}
  - sleep: 0.5T
  - replace: {servers: servers, with: "apache:debian"}
  - sleep: 0.5T
