about: An application goes round its tap, and makes, changes and deletes nodes that a tapped one watches.
server: apache
clients:
  a: reference
  b: reference
  stranger: {app: /usr/bin/python3 examples/servers/neighbour.py untapped}
  watcher: {app: /usr/bin/python3 examples/servers/neighbour.py watch}
