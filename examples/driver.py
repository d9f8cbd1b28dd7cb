"""A driver for kazoo's Lock, for the lock and election workloads."""
import json
import os
import sys
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from kazoo.client import KazooClient, KazooState
from kazoo.retry import KazooRetry

printing = threading.Lock()


def emit(event: str, **fields: object) -> None:
    with printing:
        print(json.dumps({"event": event, **fields}), flush=True)


def report_doubt(state: str) -> None:
    if state != KazooState.CONNECTED:
        emit("lost", reason=state)


def perform(command: dict[str, Any]) -> None:
    path, outcome = command["path"], "unsupported"
    lock = locks.setdefault(path, zk.Lock(path, init["client"]))
    try:
        if command["op"] == "release":
            outcome = "ok" if KazooRetry(max_tries=-1, max_delay=0.2)(lock.release) else "fail"
        elif not lock.is_acquired:  # It is not reentrant.
            outcome = "ok" if lock.acquire() else "fail"
        emit("result", id=command["id"], outcome=outcome)
        report_doubt(zk.state)  # The listener may have spoken just before the result.
    except Exception as error:
        emit("result", id=command["id"], outcome="unknown", error=repr(error))


init = json.loads(input())
zk = KazooClient(init["servers"], timeout=init["timeout_ms"] / 1000)
zk.add_listener(report_doubt)
zk.start()
locks: dict[str, Any] = {}
queues: dict[str, ThreadPoolExecutor] = defaultdict(lambda: ThreadPoolExecutor(1))
emit("ready", protocol=1, library="kazoo")

for command in map(json.loads, sys.stdin):
    if command["op"] in ("acquire", "release") and "wait_ms" not in command:
        queues[command["path"]].submit(perform, command)  # In order, while this loop reads on.
    else:
        emit("result", id=command["id"], outcome="unsupported")
zk.stop()
os._exit(0)  # An acquire may still be waiting.
