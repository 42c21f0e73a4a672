#!/usr/bin/env python3
"""Times Sinew beside its peers, as separate programs alternated on the same scene files."""

import argparse
import json
import os
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import chart
import table
from engines import BARE, OURS, PEERS, WORK, Program, build_sinew, expand, programs_of, write_atomically
from scenes import LEVEL, SCENES, Json

SOAK_STEPS = 36_000
# A build that takes this many times as long as another of its engine runs no further rounds.
OUTCLASSED = 1.15


def default_engines() -> list[str]:
    """Without AVX-512, `sinew-avx2` would be the same as `sinew`."""
    processor = Path("/proc/cpuinfo")
    has_avx512 = processor.exists() and "avx512f" in processor.read_text(encoding="utf-8")
    return [*(OURS if has_avx512 else ["sinew"]), *PEERS]


def measure(scene: Path, threads: int, programs: list[Program], sinew: Path, options: argparse.Namespace) -> list[Json]:
    """A row for each engine that can run the scene, from its fastest build."""
    key = "cpu_mean" if options.cpu else "mean"
    files = {program: program.adapt(scene) for program in programs}
    reports: dict[Program, list[Json]] = {program: [] for program in programs}
    for _ in range(options.rounds):
        for program in programs:
            reports[program].append(program.time(files[program], threads))
            if why := reports[program][-1].get("refused"):
                print(f"{program.engine} refuses {scene.stem}: {why}", file=sys.stderr)
                del reports[program]
        programs = [program for program in programs if program in reports]
        best_ms = {program: min(report["step_ms"][key] for report in reports[program]) for program in programs}
        programs = [
            program
            for program in programs
            if all(best_ms[program] < OUTCLASSED * best_ms[p] for p in programs if p.engine == program.engine)
        ]
    times = {program: [report["step_ms"][key] for report in runs] for program, runs in reports.items()}

    # A scene of rays alone has no motion to judge.
    moves = any(body.get("kind") != "static" for body in json.loads(scene.read_text(encoding="utf-8"))["bodies"])
    fastest = [
        min((p for p in programs if p.engine == engine), key=lambda p: statistics.median(times[p]))
        for engine in dict.fromkeys(program.engine for program in programs)
    ]

    def health(program: Program) -> Json | None:
        # Neither threads nor the SIMD level change an engine's motion, so quality is measured once.
        is_wanted = moves and not options.no_quality and threads == options.threads[0]
        is_judged = is_wanted and program.engine in ["sinew", *PEERS]
        return program.health(files[program], threads, sinew) if is_judged else None

    # These runs are not timed, so they may share the cores.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        healths = list(pool.map(health, fastest))
    return [
        {
            "scene": scene.stem,
            "threads": threads,
            "engine": best.engine,
            "build": reports[best][0].get("simd", best.build),
            "median_ms": statistics.median(times[best]),
            "min_ms": min(times[best]),
            "max_ms": max(times[best]),
            "report": reports[best][-1],
            "health": quality,
        }
        for best, quality in zip(fastest, healths, strict=True)
    ]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=f"{', '.join(SCENES)} (default: all but soak)")
    parser.add_argument("--engines", nargs="+", choices=[*OURS, BARE, *PEERS], default=default_engines())
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], metavar="N", help="(default: 1 2)")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="runs of each program (default: 3)")
    parser.add_argument("--steps", type=int, metavar="N", help="instead of each scene's own")
    parser.add_argument("--cpu", action="store_true", help="use the stepping thread's CPU time, on a busy machine")
    parser.add_argument("--no-quality", action="store_true", help="skip the extra run that measures quality")
    parser.add_argument("--sinew", type=Path, metavar="PATH", help="use this program instead of building one")
    parser.add_argument("--keep-peers", action="store_true", help="use the peers' programs from the last run")
    parser.add_argument("--json", type=Path, default=WORK / "results.json", metavar="FILE", help="where to save")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the first thread count's times as SVG")
    options = parser.parse_args()
    if unknown := [name for name in options.scenes if name not in SCENES]:
        parser.error(f"unknown scene {unknown[0]}; choose from {', '.join(SCENES)}")
    if options.rounds < 1 or min(options.threads) < 1:
        parser.error("--rounds and --threads must be at least 1")
    if options.cpu and options.threads != [1]:
        parser.error("--cpu leaves out other threads' time, so it needs --threads 1")
    if not options.scenes:
        options.scenes = [name for name in SCENES if name != "soak" and (name != "rays" or LEVEL.exists())]
    return options


def main() -> None:
    options = parse_options()
    print("building", file=sys.stderr)
    sinew = options.sinew or build_sinew()
    lineups = {
        threads: [p for engine in options.engines for p in programs_of(engine, threads, sinew, not options.keep_peers)]
        for threads in options.threads
    }

    rows: list[Json] = []
    results = {"version": 1, "clock": "thread CPU" if options.cpu else "wall", "rounds": options.rounds, "rows": rows}
    for name in options.scenes:
        source = SCENES[name]
        steps = options.steps or (SOAK_STEPS if name == "soak" else None)
        scene = expand(name, source if isinstance(source, str) else source(), sinew, steps)
        for threads, lineup in lineups.items():
            print(f"{name} on {threads} thread(s)", file=sys.stderr)
            rows += measure(scene, threads, lineup, sinew, options)
            # The whole run takes over an hour, so a late failure must not lose it.
            write_atomically(options.json, json.dumps(results, indent=1))

    if options.chart:
        write_atomically(options.chart, chart.draw([row for row in rows if row["threads"] == options.threads[0]]))
    print("\n\n".join(part for part in [table.times(rows), table.means(rows), table.quality(rows)] if part))
    print(f"saved {options.json}", file=sys.stderr)


if __name__ == "__main__":
    main()
