"""The mistakes. Each replaces one correct class, and has a name that tells only its workload."""

import threading
import time
from typing import Any

from kazoo.client import KazooState
from kazoo.protocol.states import EventType
from kazoo.retry import KazooRetry

from .config import Config
from .lock import Lock
from .protocol import Fields, answer, emit, spawn
from .registry import Registry
from .session import INTERRUPTED, Session
from .views import Leader, Members, Value


class QueuesAgain(Lock):
    """A waiter whose connection broke starts over with a second node, behind its first."""
    # https://github.com/zk-ruby/zk/issues/54

    queued_on = -1

    def enqueue(self) -> None:
        if self.queued_on != self.session.breaks:
            self.node = ""
        super().enqueue()
        self.queued_on = self.session.breaks


class SleepsThroughReconnect(Lock):
    """A waiter wakes on a deletion or an expiry, though kazoo drops its watch at any disconnect."""
    # https://github.com/python-zk/kazoo/pull/170

    def on_state(self, state: str) -> None:
        if state == KazooState.SUSPENDED:
            self.lose("suspended")
        else:
            super().on_state(state)

    def on_ahead(self, event: Any) -> None:
        if event.type == EventType.DELETED:
            self.wake.set()


class HeldUntilDeleted(Lock):
    """A release whose delete is unanswered counts the lock as still held, so the next acquire reenters."""
    # https://github.com/apache/curator/issues/1193

    def release(self, command: Fields) -> None:
        with self.mutex:
            last = self.depth == 1
            if last:
                self.depth = 0
        if not last:
            return super().release(command)
        try:
            self.withdraw()
            answer(command)
        except INTERRUPTED:
            self.session.connection()
            self.depth = 1
            answer(command, "unknown")


class ErrorSkipsCleanup(Lock):
    """A connection error while reading the queue ends the acquire, and its node is forgotten."""
    # https://github.com/zk-ruby/zk/issues/51

    class Failed(Exception):
        pass

    def contend(self, command: Fields) -> bool:
        try:
            return super().contend(command)
        except INTERRUPTED as error:
            raise self.Failed() if self.node else error

    def acquire(self, command: Fields) -> None:
        try:
            super().acquire(command)
        except self.Failed:
            self.node = ""
            answer(command, "fail")


class TimedTolerance(Lock):
    """A leader rides out a suspension for a session timeout, counted from when it noticed."""
    # https://github.com/apache/curator/issues/980

    def on_state(self, state: str) -> None:
        if state != KazooState.SUSPENDED:
            return super().on_state(state)
        self.wake.set()
        breaks = self.session.breaks

        def give_up() -> None:
            if self.session.breaks == breaks and not self.session.connected.is_set():
                self.lose("suspended")

        threading.Timer(self.session.timeout, give_up).start()


class KnownByName(Lock):
    """A candidate takes any node with its name for its own, even that of the process it replaced."""
    # https://github.com/fpj/zookeeper-book-example/issues/5

    def begin(self) -> None:
        self.tidy()
        self.in_doubt = not self.prefix
        self.prefix = f"{self.session.name}@"

    def owns(self, stat: Any) -> bool:
        return True

    def on_own(self, event: Any) -> None:
        pass


class LeaderClearedOnSuspension(Leader):
    """An observer announces no leader when suspended, and afterwards takes the same leader for no change."""
    # https://github.com/apache/flink/pull/13725

    def on_state(self, state: str) -> None:
        if state == KazooState.SUSPENDED:
            emit("view", path=self.path, cause="reconnect", value="")
        super().on_state(state)


class OwnNodeUnwatched(Lock):
    """A leader does not notice that an operator has deleted its node."""
    # https://github.com/apache/curator/issues/570

    def on_own(self, event: Any) -> None:
        pass


class RestoresInListener(Registry):
    """After an expiry a provider registers from the state listener, which blocks the connection's thread."""
    # https://github.com/python-zk/kazoo/issues/355

    expired = False

    def on_state(self, state: str) -> None:
        if state == KazooState.CONNECTED and self.expired:
            self.restore()
        self.expired = state == KazooState.LOST
        super().on_state(state)


class RestoresBesideCommands(Registry):
    """After a reconnect another thread lists the providers again, even one that leaves meanwhile."""
    # https://github.com/apache/curator/issues/685

    def schedule_restore(self) -> None:
        self.wake.set()
        spawn(self.restore)


class ResubscribeRunsOut(Members):
    """A failed resubscription has three quick retries, and its spent task keeps later ones from starting."""
    # https://github.com/apache/dubbo/issues/6810

    spent = False

    def reload(self, cause: str) -> None:
        if cause != "reconnect":
            return super().reload(cause)
        for _ in range(0 if self.spent else 4):
            try:
                if self.session.connected.is_set():
                    return self.show(self.read(), cause)
            except INTERRUPTED:
                pass
            time.sleep(self.session.timeout / 20)
        self.spent = True


class FewReconnects(Session):
    """The client stops for good after a few rounds of failed connections."""
    # https://github.com/allegro/hermes/issues/652

    def reconnection(self) -> Any:
        return KazooRetry(max_tries=3, delay=0.2)


class VersionTellsChange(Value):
    """A subscriber takes an equal version for an equal value, though the key was deleted and made again."""
    # https://github.com/apache/curator/pull/202

    version = -1

    def decode(self, value: bytes | None, stat: Any) -> Fields:
        unchanged, self.version = stat.version == self.version, stat.version
        return self.shown if unchanged else super().decode(value, stat)


class ReadsWithoutBarrier(Config):
    """A read that must be current goes straight to the client's server, which may lag."""
    # https://github.com/pravega/pravega/pull/3985

    def barrier(self, kind: str | None) -> None:
        pass


MISTAKES: dict[str, type] = {
    "lock-1": QueuesAgain,
    "lock-2": SleepsThroughReconnect,
    "lock-3": HeldUntilDeleted,
    "lock-4": ErrorSkipsCleanup,
    "election-1": TimedTolerance,
    "election-2": KnownByName,
    "election-3": LeaderClearedOnSuspension,
    "election-4": OwnNodeUnwatched,
    "registry-1": RestoresInListener,
    "registry-2": RestoresBesideCommands,
    "registry-3": ResubscribeRunsOut,
    "config-1": FewReconnects,
    "config-2": VersionTellsChange,
    "config-3": ReadsWithoutBarrier,
}
