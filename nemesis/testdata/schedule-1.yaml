format: 1
name: lock
workload: lock
runtime: local
server: bundled
client: reference
servers: 3
session-timeout: 2s
tick: 200ms
seed: 7
duration: 30s
nemesis: [all]
clients: 5
steps:
  - load: clients
  - sleep: 920ms
  - slow-disk: {server: majority, by: 0.36T, for: 0.98T, nemesis: slow-disk}
  - sleep: 840ms
  - stutter: {target: holder, every: 0.1T, for: 1.39T, nemesis: stutter}
  - sleep: 3.14s
  - isolate: {target: leader, for: 0.32T, nemesis: blackhole}
  - sleep: 260ms
  - clock: {server: s1, by: -1h0m, for: 0.6T, nemesis: clock-jump}
  - sleep: 2.04s
  - pause: {target: s3, machine: true, for: 0.44T, nemesis: freeze}
  - sleep: 570ms
  - refuse: {target: s3, for: 1.44T, nemesis: refuse}
  - disconnect: {target: s3, nemesis: refuse}
  - sleep: 3.66s
  - cut: {from: servers, to: holder, for: 0.28T, nemesis: cut}
  - sleep: 960ms
  - flap: {target: leader, every: 0.37T, for: 1.21T, nemesis: flap}
  - sleep: 2.82s
  - kill: {target: servers, for: 1.07T, nemesis: outage}
  - sleep: 2.9s
  - expire: {client: c4, by: silence, nemesis: expire}
  - sleep: 0.84T
  - sleep: 100ms
  - kill: {target: leader, for: 0.78T, nemesis: kill}
  - sleep: 1.21s
  - pause: {target: s1, for: 2.08T, nemesis: pause}
  - sleep: 4.7s
  - restart: {target: [s1, s3, s2], nemesis: rolling-restart}
  - sleep: 0.52T
  - sleep: 360ms
  - disconnect: {target: s3, nemesis: reset}
  - sleep: 320ms
  - delay: {target: leader, by: 0.06T, jitter: 0.03T, for: 1.06T, nemesis: delay}
  - sleep: 570ms
  - fill-disk: {server: leader, for: 0.85T, nemesis: full-disk}
  - sleep: 1.91s
