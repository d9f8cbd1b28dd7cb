about: One application hides a node and shows it again, while another watches it. The watcher is not told of what it may not read.
server: apache
clients:
  a: reference
  b: reference
  owner: {app: /usr/bin/python3 examples/servers/neighbour.py hide}
  watcher: {app: /usr/bin/python3 examples/servers/neighbour.py watch}
