about: A C program loses the reply to its create, and takes its rival's node for its own.
workload: election
path: /leader
clients:
  a: &elect
    setup: cc -Wall -Wextra -Werror -DTHREADED -o $ZK_DIR/elect examples/c/elect.c -lzookeeper_mt
    app: $ZK_DIR/elect careless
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
  - until: {holds: [a, b]}
  - sleep: 0.25T
expect: [single-leader]
