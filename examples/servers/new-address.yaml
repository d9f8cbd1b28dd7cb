name: new-address
about: Each server comes back at a new address. go-zookeeper looks a name up only once, and never connects again.
link: https://github.com/vitessio/vitess/issues/4454
workload: config
runtime: docker
client: go-zk
clients: 2
expect: [progress]
steps:
  - load: clients
  - sleep: 0.5T
  - move: servers
  - sleep: 0.5T
