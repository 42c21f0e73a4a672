"""Checks that a Tracy capture names every stage of a run's report, and the plots.

A capture holds a name only if the program sent a zone, plot or frame of that name while it was connected.
"""

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

import lz4.block
import zstandard

MAGIC = b"tr\xfdP"
LZ4 = 0
BLOCK_BYTES = 64 * 1024
# A scene with no characters has nothing to do in these.
CHARACTER_STAGES = {"sample", "blend", "ik", "secondary", "skin"}
OTHER_NAMES = ["step", "sync", "present", "bodies", "pairs", "contacts"]


def blocks(capture: bytes, start: int) -> Iterator[bytes]:
    while start < len(capture):
        (size,) = struct.unpack_from("<I", capture, start)
        yield capture[start + 4 : start + 4 + size]
        start += 4 + size


def decompressed(capture: bytes) -> bytes:
    """After a short header, a capture's blocks come from each of its compressed streams in turn."""
    if not capture.startswith(MAGIC):
        raise SystemExit("this is not a Tracy capture")
    method, streams = capture[len(MAGIC) : len(MAGIC) + 2]
    decoders = [zstandard.ZstdDecompressor().decompressobj() for _ in range(streams)]
    parts: list[bytes] = []
    for index, block in enumerate(blocks(capture, len(MAGIC) + 2)):
        if method == LZ4:
            earlier = parts[index - streams] if index >= streams else b""
            parts.append(lz4.block.decompress(block, uncompressed_size=BLOCK_BYTES, dict=earlier))
        else:
            parts.append(decoders[index % streams].decompress(block))
    return b"".join(parts)


def main() -> None:
    capture, report = map(Path, sys.argv[1:])
    contents = decompressed(capture.read_bytes())
    run = json.loads(report.read_text(encoding="utf-8"))
    stages = [stage for stage in run["stages_ms"] if run["characters"] or stage not in CHARACTER_STAGES]
    wanted = [*stages, *OTHER_NAMES]
    # The string table gives each string's length first, so a name cannot match a part of a longer one.
    missing = [name for name in wanted if struct.pack("<Q", len(name)) + name.encode() not in contents]
    if missing:
        raise SystemExit(f"the capture lacks {', '.join(missing)}")
    print(f"the capture holds {', '.join(wanted)}")


if __name__ == "__main__":
    main()
