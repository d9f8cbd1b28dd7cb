"""One KazooClient, and what the application learns of its session."""

import importlib.util
import sys
import threading
import time
from typing import Any, Set

from kazoo.client import KazooClient, KazooState

from protocol import Fields, answer, choose, emit, spawn

# The first value of each option is its default.
OPTIONS = {
    "contenders": ["kazoo", "any"],
    "fencing": ["off", "on"],
    "loss": ["listener", "deadline"],
    "read-only": ["refuse", "accept"],
    "readers": ["recipe", "ahead"],
    "retry": ["default", "brief"],
    "sync": ["wait", "pipelined"],
    "traffic": ["none", "async"],
    "watch": ["recipe", "plain"],
}

TRAFFIC_INTERVAL = 0.2
BRIEF_RETRY = {"max_tries": -1, "max_delay": 0.2}


def security(init: Fields) -> Fields:
    """Returns the arguments of KazooClient for the trial's logins and its TLS."""
    arguments: Fields = {}
    if "digest" in init:
        arguments["auth_data"] = [("digest", "{user}:{password}".format(**init["digest"]))]
    if "sasl" in init:
        if importlib.util.find_spec("puresasl") is None:
            sys.exit("kazoo needs pure-sasl to log in by SASL: install Debian's python3-pure-sasl")
        user, password = init["sasl"]["user"], init["sasl"]["password"]
        arguments["sasl_options"] = {"mechanism": "DIGEST-MD5", "username": user, "password": password}
    if "tls" in init:
        files = init["tls"]
        arguments.update(use_ssl=True, ca=files["ca"], certfile=files.get("cert"), keyfile=files.get("key"))
    return arguments


class Session:
    def __init__(self, init: Fields) -> None:
        self.name: str = init["client"]
        self.workload: str = init["workload"]
        self.holders: int = init.get("holders", 1)
        self.options = choose(init.get("options") or {}, OPTIONS)
        self._timeout: float = init["timeout_ms"] / 1000
        self.expiries = 0
        self._claims: Set[str] = set()
        self._mutex = threading.Lock()
        self._opened = threading.Event()

        self.client = KazooClient(
            hosts=init["servers"],
            timeout=self._timeout,
            read_only=self.options["read-only"] == "accept",
            command_retry=BRIEF_RETRY if self.options["retry"] == "brief" else None,
            **security(init),
        )
        self.client.add_listener(self._on_state)
        self.client.start_async()
        if self.options["traffic"] == "async":
            spawn(self._send_traffic)
        if self.options["loss"] == "deadline":
            spawn(self._demand_answers)

    def await_first(self) -> None:
        """Waits as start() would: kazoo refuses every call until it has had a session."""
        self._opened.wait()

    def claims(self, path: str) -> bool:
        with self._mutex:
            return path in self._claims

    def claim(self, command: Fields, **result: Any) -> None:
        """Answers a granted acquire. A warning that came just before it is repeated after it."""
        with self._mutex:
            self._claims.add(command["path"])
            answer(command, **result)
        state = self.client.state
        if state != KazooState.CONNECTED:
            self._lose(state.lower())

    def disclaim(self, path: str) -> None:
        with self._mutex:
            self._claims.discard(path)

    def _lose(self, reason: str) -> None:
        with self._mutex:
            self._claims.clear()
            emit("lost", reason=reason)

    def _on_state(self, state: str) -> None:
        self.expiries += state == KazooState.LOST
        if state == KazooState.CONNECTED:
            self._opened.set()
        else:
            self._lose(state.lower())

    def _send_traffic(self) -> None:
        self.await_first()
        while True:
            self.client.exists_async("/")
            time.sleep(TRAFFIC_INTERVAL)

    def _demand_answers(self) -> None:
        self.await_first()
        while True:
            if not self.client.exists_async("/").wait(self._timeout / 2):
                self._lose("no answer")
            time.sleep(self._timeout / 10)
