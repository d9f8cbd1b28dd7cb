name: slow-disk
about: The leader's disk, and then that of a majority, takes long over each sync.
workload: lock
server: apache
clients: 3
steps:
  - load: clients
  - slow-disk: {server: leader, by: 0.6T, for: 1.5T}
  - sleep: 2T
  - slow-disk: {servers: majority, by: 0.1T, for: 1T}
  - sleep: 1.5T
