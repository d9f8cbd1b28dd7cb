about: Sessions are local and stay so. They can own no ephemeral node, which only this workload does without.
workload: config
server: apache
clients: 3
zoo.cfg: {localSessionsEnabled: true}
