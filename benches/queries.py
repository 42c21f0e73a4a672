#!/usr/bin/env python3
"""Times rays, shape casts and overlaps beside the peers, on one thread: in a real level, and among loose bodies."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from random import Random

from engines import BARE, PEERS, build_sinew, expand, programs_of
from scenes import LEVEL, Json
from scenes.levels import rays
from scenes.parts import WEIGHTLESS, box, capsule, grid, placed, primitive, random_rotation, sphere
from table import markdown

COUNT, STEPS = 20_000, 3
# Of a cast, in metres.
LENGTH = 20
PROBES = {"sphere": sphere(0.4), "capsule": capsule(0.3, 0.6), "box": box(0.4, 0.3, 0.5)}


def worlds() -> Iterator[tuple[str, Json]]:
    level, draw = rays(), Random(1)
    common = {"steps": STEPS, "rays": [ray | {"length": LENGTH} for ray in level["rays"][:COUNT]], **WEIGHTLESS}
    if LEVEL.exists():
        yield "level", level | common
    points = grid((26, 10, 26), 1.6, -5)
    bodies = [placed(primitive(draw, 0.5), point, kind="static", rotation=random_rotation(draw)) for point in points]
    yield "bodies", {"bodies": bodies} | common


def queries() -> Iterator[tuple[str, list[str]]]:
    yield "ray", []
    for kind in ["cast", "overlap"]:
        yield from ((f"{name} {kind}", [f"--{kind}", json.dumps(shape)]) for name, shape in PROBES.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="runs of each program (default: 3)")
    parser.add_argument("--sinew", type=Path, metavar="PATH", help="expand scenes with this instead of building it")
    parser.add_argument("--keep-peers", action="store_true", help="use the other programs from the last run")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    sinew, engines, lines = options.sinew or build_sinew(), [BARE, *PEERS], []
    programs = [program for engine in engines for program in programs_of(engine, 1, sinew, not options.keep_peers)]
    for world, source in worlds():
        scene = expand(f"queries_{world}", source, sinew)
        for query, flags in queries():
            runs = [(it.engine, it.time(scene, 1, *flags)) for _ in range(options.rounds) for it in programs]
            reports = [[report for name, report in runs if name == engine] for engine in engines]
            times = [min(1000 * report["step_ms"]["cpu_mean"] / COUNT for report in own) for own in reports]
            hits = [own[0]["ray_hits"] / COUNT for own in reports]
            cells = [f"{time:.2f} ({share:.0%})" for time, share in zip(times, hits, strict=True)]
            lines.append([world, query, *cells, f"{min(times[1:]) / times[0]:.2f}×"])
    print(markdown(["in", "µs (share that hit)", "sinew", *PEERS, "against the fastest"], lines))


if __name__ == "__main__":
    main()
