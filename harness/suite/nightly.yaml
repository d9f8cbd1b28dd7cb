# The suite that `zkchaos suite` runs when it is given no file.
format: 1
name: nightly
cells:
  # The correct recipes must survive every family of faults, and all of them together.
  - matrix:
      nemesis:
        - partition+pause+expire
        - cut+blackhole+flap+delay
        - reset+refuse+trap
        - kill+outage+rolling-restart
        - freeze+stutter+edge
        - all
      workload: [lock, election, registry, config]
      server: [bundled, apache]
  - matrix:
      workload: [rwlock, semaphore, barrier]
      server: [bundled, apache]
    nemesis: all
  - matrix:
      workload: [lock, config]
    nemesis: [slow-disk, full-disk, power-loss, clock-jump]
  - matrix:
      workload: [lock, config]
      server: [bundled, apache]
    servers: 5
    nemesis: all

  # Virtual time makes other sizes and timeouts cheap.
  - matrix:
      workload: [lock, election, registry, config]
      servers: [1, 3, 5, 7]
      session-timeout: [500ms, 2s]
    runtime: virtual
    nemesis: all
  - matrix:
      workload: [lock, election, registry, config]
    runtime: virtual
    session-timeout: 30s
    duration: 3m
    nemesis: all

  # The libraries pass with no faults. Under faults, each is allowed what docs/findings.md explains.
  - matrix:
      client: [go-zk, kazoo, curator]
      workload: [lock, election, registry, config]
      server: [bundled, apache]
    nemesis: none
  # kazoo's read-write lock is left to the scenario reader-deadlock.
  - matrix:
      workload: [semaphore, barrier]
    client: kazoo
    nemesis: none
  - matrix:
      workload: [semaphore, rwlock]
    client: curator
    nemesis: none
  - {client: curator, workload: barrier, nemesis: none, allow: [early-leave, late-enter]}
  - matrix:
      workload: [lock, election]
      server: [bundled, apache]
    client: go-zk
    allow: [known, paused-holder]
  - matrix:
      workload: [registry, config]
      server: [bundled, apache]
    client: go-zk
    allow: [known, stale-registration]
  - matrix:
      workload: [lock, election]
      server: [bundled, apache]
    client: kazoo
    allow: [paused-holder, children-watch-race, retry-backoff, single-cleanup]
  - matrix:
      workload: [lock, election]
      server: [bundled, apache]
    client: curator
    allow: [mutex-two-holders, latch-two-leaders, paused-holder, reconnect-delay, unlisted-children]
  - matrix:
      server: [bundled, apache]
    workload: registry
    client: kazoo
    allow: [stale-registration, children-watch-race, retry-backoff]
  - matrix:
      server: [bundled, apache]
    workload: config
    client: kazoo
    allow: [retry-backoff]
  - matrix:
      server: [bundled, apache]
    workload: registry
    client: curator
    allow: [create-after-close, stale-registration, reconnect-delay, unlisted-children]
  - matrix:
      server: [bundled, apache]
    workload: config
    client: curator
    allow: [repeated-set, reconnect-delay]

  # Each fault at each frame, and combinations against the servers. Each cell needs time for its
  # first pass, so the short ones stay in virtual time whatever --runtime says.
  - matrix:
      workload: [lock, election, registry, config]
    runtime: virtual
    explore: 45s
  # On Apache the first pass gets half of the time, and two cores make about ten trials a minute.
  # That of the lock has 25 trials, and that of the configuration 8.
  - {workload: lock, server: apache, explore: 7m}
  - {workload: config, server: apache, explore: 4m}
  - matrix:
      workload: [lock, election]
    client: go-zk
    runtime: virtual
    explore: 30s
    allow: [known, paused-holder]
  - matrix:
      workload: [registry, config]
    client: go-zk
    runtime: virtual
    explore: 30s
    allow: [known, stale-registration]

  # Every built-in scenario, held against the finding that it is named after.
  - scenario: "*"
    matrix:
      server: [bundled, apache]
