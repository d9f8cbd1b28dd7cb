"""Leads once elected, and never asks whether its session is still there."""
import sys
import time

from kazoo.client import KazooClient


def connect(servers: str, timeout_ms: int) -> KazooClient:
    zk = KazooClient(servers, timeout=timeout_ms / 1000)
    zk.start()
    return zk


if __name__ == "__main__":
    election = connect(sys.argv[1], int(sys.argv[2])).Lock("/elections/a")
    election.acquire()
    print("became leader")
    while True:
        time.sleep(1)  # The leader's work.
