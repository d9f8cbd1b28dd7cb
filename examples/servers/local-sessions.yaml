about: A session stays on the server that opened it, until an ephemeral node makes it global.
server: apache
clients: 3
zoo.cfg: {localSessionsEnabled: true, localSessionsUpgradingEnabled: true}
