"""Runs kazoo's lock, election and cache recipes against the servers named in argv[1]."""

import queue
import sys
import threading
import time
from typing import Callable

from kazoo.client import KazooClient
from kazoo.recipe.cache import TreeCache

PATIENCE = 60


def connect() -> KazooClient:
    client = KazooClient(sys.argv[1], timeout=PATIENCE)
    client.start(PATIENCE)
    return client


def eventually(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def in_background(work: Callable[[], object]) -> None:
    threading.Thread(target=work, daemon=True).start()


def lock_passes_on_when_its_session_ends(survivor: KazooClient) -> None:
    holder = connect()
    holder.Lock("/lock", "holder").acquire()
    waiter = survivor.Lock("/lock", "waiter")
    assert not waiter.acquire(blocking=False)
    in_background(waiter.acquire)
    eventually(lambda: waiter.contenders() == ["holder", "waiter"])
    holder.stop()
    eventually(lambda: waiter.is_acquired)
    waiter.release()
    print("lock")


def leaders_take_turns(first: KazooClient, second: KazooClient) -> None:
    leaders: "queue.Queue[str]" = queue.Queue()
    resign = threading.Event()

    def lead(name: str) -> None:
        leaders.put(name)
        resign.wait()

    in_background(lambda: first.Election("/election", "first").run(lead, "first"))
    assert leaders.get(timeout=PATIENCE) == "first"
    election = second.Election("/election", "second")
    in_background(lambda: election.run(lead, "second"))
    eventually(lambda: election.contenders() == ["first", "second"])
    assert leaders.empty()
    resign.set()
    assert leaders.get(timeout=PATIENCE) == "second"
    print("election")


def cache_follows_the_tree(reader: KazooClient, writer: KazooClient) -> None:
    cache = TreeCache(reader, "/cache")
    cache.start()
    writer.create("/cache/a/b", b"1", makepath=True)
    writer.set("/cache/a/b", b"2")
    eventually(lambda: getattr(cache.get_data("/cache/a/b"), "data", None) == b"2")
    writer.delete("/cache/a", recursive=True)
    eventually(lambda: not cache.get_children("/cache"))
    cache.close()
    print("cache")


def main() -> None:
    one, other = connect(), connect()
    lock_passes_on_when_its_session_ends(one)
    leaders_take_turns(one, other)
    cache_follows_the_tree(one, other)
    print(one.server_version()[:2])


if __name__ == "__main__":
    main()
