"""Shares the ensemble with a workload. Its argument says what it does under /neighbour: hide, watch or untapped."""
import os
import re
import struct
import sys
import time
from typing import Any, List

from kazoo.client import KazooClient
from kazoo.exceptions import KazooException
from kazoo.protocol.serialization import read_string, write_string
from kazoo.security import OPEN_ACL_UNSAFE, make_digest_acl

TOP, NODE = "/neighbour", "/neighbour/node"
PRIVATE = [make_digest_acl("owner", "example", all=True)]


class GetAllChildrenNumber:
    """A request that kazoo lacks."""
    type = 104

    def serialize(self) -> Any:
        return write_string(TOP)

    def deserialize(self, reply: bytes, offset: int) -> Any:
        return struct.unpack_from("!i", reply, offset)[0]


class GetEphemerals(GetAllChildrenNumber):
    type = 103

    def deserialize(self, reply: bytes, offset: int) -> Any:
        paths: List[str] = []
        count, offset = super().deserialize(reply, offset), offset + 4
        for _ in range(count):
            path, offset = read_string(reply, offset)
            paths.append(path)
        return paths


def connect(servers: str, **options: Any) -> KazooClient:
    timeout, for_ever = int(os.environ["ZK_TIMEOUT_MS"]) / 1000, {"max_tries": -1, "max_delay": 1}
    zk = KazooClient(servers, timeout=timeout, connection_retry=for_ever, **options)
    zk.start(timeout=600)
    return zk


def own_address(tapped: KazooClient) -> str:
    """Asks a server where it really listens."""
    settings = tapped.retry(tapped.command, b"conf")
    match = re.search(r"clientPort=(\d+).*serverId=(\d+).*server\.\2=([^:]+)", settings, re.S)
    return f"{match[3]}:{match[1]}" if match else own_address(tapped)


def write(zk: KazooClient, lists: List[Any]) -> None:
    if not zk.exists(NODE):
        zk.create(NODE, b"made", acl=lists[0])
    for acl in lists:
        time.sleep(0.1)
        zk.set_acls(NODE, acl)
        zk.set(NODE, str(time.time()).encode())
    child = zk.create(TOP + "/writer-", ephemeral=True, sequence=True)
    time.sleep(0.1)
    zk.delete(NODE)
    zk.delete(child)


def ignore(_event: Any) -> None:
    pass


def watch(zk: KazooClient) -> None:
    if not zk.exists(TOP + "/watcher"):
        zk.create(TOP + "/watcher", ephemeral=True)
    for request in GetEphemerals(), GetAllChildrenNumber():
        reply = zk.handler.async_result()
        zk._call(request, reply)
        reply.get()
    zk.get_children(TOP, watch=ignore)
    if zk.exists(NODE, watch=ignore):
        zk.get(NODE, watch=ignore)


role = sys.argv[1]
zk = connect(os.environ["ZK_SERVERS"], auth_data=[("digest", "owner:example")] if role == "hide" else [])
if role == "untapped":
    zk = connect(own_address(zk))
while True:
    try:
        zk.ensure_path(TOP)
        if role == "watch":
            watch(zk)
        else:
            write(zk, [PRIVATE if role == "hide" else OPEN_ACL_UNSAFE, OPEN_ACL_UNSAFE] * 2)
    except KazooException as error:
        print(repr(error))
    time.sleep(0.15)
