"""leader.py as a driver. Like the program, it never reports a loss."""
import json
import sys
from concurrent.futures import ThreadPoolExecutor

from kazoo.exceptions import KazooException

from leader import connect

init = json.loads(input())
election = connect(init["servers"], init["timeout_ms"]).Lock(init["path"], init["client"])
calls, in_order = {"acquire": election.acquire, "release": election.release}, ThreadPoolExecutor(1)


def answer(number: int, outcome: str) -> None:
    sys.stdout.write(json.dumps({"event": "result", "id": number, "outcome": outcome}) + "\n")
    sys.stdout.flush()


def perform(number: int, op: str) -> None:
    try:
        answer(number, "ok" if calls[op]() else "fail")
    except KazooException:
        answer(number, "unknown")


print(json.dumps({"event": "ready", "protocol": 1}), flush=True)
for command in map(json.loads, sys.stdin):
    if command["op"] in calls and command["path"] == init["path"] and "wait_ms" not in command:
        in_order.submit(perform, command["id"], command["op"])
    else:
        answer(command["id"], "unsupported")
