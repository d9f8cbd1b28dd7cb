"""leader.py with the remedy: it steps down as soon as its connection is in doubt."""
import sys
import threading

from kazoo.client import KazooState

from leader import connect

zk = connect(sys.argv[1], int(sys.argv[2]))
in_doubt = threading.Event()
zk.add_listener(lambda state: None if state == KazooState.CONNECTED else in_doubt.set())
while True:
    with zk.Lock("/elections/a"):
        in_doubt.clear()
        if zk.connected:
            print("became leader")
            in_doubt.wait()  # The leader's work, which must stop when this returns.
            print("stepped down")
