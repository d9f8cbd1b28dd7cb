about: A C program loses the reply to its create, looks whose node is there, and leads only once its rival has gone.
workload: election
path: /leader
clients:
  a: &elect
    setup: cc -Wall -Wextra -Werror -DTHREADED -o $ZK_DIR/elect examples/c/elect.c -lzookeeper_mt
    app: $ZK_DIR/elect
    claims: ^leading
    yields: ^stepped down
    restart: 200ms
  b: *elect
steps:
  - kill: b
  - until: {holds: a}
  - trap: {client: b, reply: create, then: [drop, disconnect]}
  - start: b
  - until: {trapped: b}
  - until: {waits: b}
  - sleep: 0.25T
  - expire: {client: a, by: silence}
  - until: {holds: b}
  - until: {connected: a}
