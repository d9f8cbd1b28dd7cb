name: reconfig
about: Under load, an ensemble of five loses its leader and one more, survives a failure as three, and grows again.
workload: lock
server: apache
servers: 5
zoo.cfg: {reconfigEnabled: true}
clients: 3
steps:
  - load: clients
  - reconfig: {remove: leader}
  - reconfig: {remove: follower}
  - kill: {target: minority, for: 1T} # one of three
  - sleep: 1.5T
  - reconfig: {add: [s1, s2, s3, s4, s5]}
  - sleep: 0.5T
