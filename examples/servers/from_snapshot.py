"""Runs Apache ZooKeeper's command line, which ends in a zoo.cfg, and gives a new server a snapshot first."""
import os
import struct
import sys
import zlib
from pathlib import Path

LAST_ZXID = 5 << 32 | 1000
OLD_SESSION = 0x100000000000001
# How many children each parent has had, which is its next sequence number.
CREATES = int(os.environ.get("CREATES", "70000"))
PATHS = ["", "/zookeeper", "/zookeeper/quota", "/archive", "/archive/2019", "/locks", "/locks/a", "/elections",
         "/elections/a", "/config", "/config/a", "/config/c", "/services", "/services/a", "/services/a/retired"]


def text(value: str) -> bytes:
    return struct.pack("!i", len(value)) + value.encode()


def node(number: int, path: str) -> bytes:
    czxid, mzxid, version, open_acl = 1 << 32 | number if path else 0, 5 << 32 | number, 40 + number, -1
    owner = OLD_SESSION if path.endswith("/retired") else 0
    stat = struct.pack("!4q3i2q", czxid, mzxid, 0, 0, version, 0 if owner else CREATES, 0, owner, mzxid)
    return text(path) + text("old") + struct.pack("!q", open_acl) + stat


def snapshot() -> bytes:
    header = b"ZKSN" + struct.pack("!iq", 2, -1)
    sessions, access_lists = struct.pack("!iqi", 1, OLD_SESSION, 6000), struct.pack("!i", 0)
    body = header + sessions + access_lists + b"".join(node(*entry) for entry in enumerate(PATHS, 1)) + text("/")
    return body + struct.pack("!q", zlib.adler32(body)) + text("/")


settings = dict(line.split("=", 1) for line in Path(sys.argv[-1]).read_text().splitlines())
folder = Path(settings["dataDir"]) / "version-2"
if not folder.exists():
    folder.mkdir()
    (folder / f"snapshot.{LAST_ZXID:x}").write_bytes(snapshot())
os.execvp(sys.argv[1], sys.argv[1:])
