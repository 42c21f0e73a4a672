#!/usr/bin/env python3
"""Times Sinew beside its peers, as separate programs alternated on the same scene files."""

import argparse
import json
import statistics
import sys
from pathlib import Path

from engines import PEER_BUILDS, WORK, Program, build_sinew, output_of, peer_programs, sinew_program
from scenes import LEVEL, SCENES, STACKS, Json

SOAK_STEPS = 36_000
MM = 1000


def write_scene(name: str, sinew: Path, steps: int | None) -> Path:
    """The scene with its generators run, which is all that any engine reads."""
    source = SCENES[name]
    if not isinstance(source, str):
        compact = WORK / f"{name}.compact.json"
        compact.write_text(json.dumps(source()), encoding="utf-8")
        source = str(compact)
    steps = steps or (SOAK_STEPS if name == "soak" else None)
    expanded = output_of([str(sinew), "scenes", source, "--expand", *(["--steps", str(steps)] if steps else [])])
    path = WORK / f"{name}.json"
    path.write_text(expanded, encoding="utf-8")
    return path


def measure(scene: Path, threads: int, programs: list[Program], sinew: Path, options: argparse.Namespace) -> list[Json]:
    """A row for each engine, from its fastest build."""
    key = "cpu_mean" if options.cpu else "mean"
    reports: dict[Program, list[Json]] = {program: [] for program in programs}
    for _ in range(options.rounds):
        for program in programs:
            reports[program].append(program.time(scene, threads))
    times = {program: [report["step_ms"][key] for report in runs] for program, runs in reports.items()}

    rows = []
    for engine in dict.fromkeys(program.engine for program in programs):
        best = min((p for p in programs if p.engine == engine), key=lambda p: statistics.median(times[p]))
        rows.append(
            {
                "scene": scene.stem,
                "threads": threads,
                "engine": engine,
                "build": reports[best][0].get("simd", best.build),
                "median_ms": statistics.median(times[best]),
                "min_ms": min(times[best]),
                "max_ms": max(times[best]),
                "report": reports[best][-1],
                "health": None if options.no_quality else best.health(scene, threads, sinew),
            }
        )
    ours = next((row["median_ms"] for row in rows if row["engine"] == "sinew"), None)
    return [row | {"ratio": ours and row["median_ms"] / ours} for row in rows]


HEADER = (
    "| scene | threads | engine | ms a step (least to most) | ÷ Sinew "
    "| overlap mm: mean, deepest | over 1 cm | drift mm | joint gap mm: mean, widest | escaped |\n" + "|---" * 10 + "|"
)


def table_row(row: Json) -> str:
    cells = [
        row["scene"],
        str(row["threads"]),
        f"{row['engine']} ({row['build']})",
        f"{row['median_ms']:.3f} ({row['min_ms']:.3f} to {row['max_ms']:.3f})",
        f"{row['ratio']:.2f}" if row["ratio"] else "",
    ]
    if health := row["health"]:
        gaps = f"{MM * health['joint_error_mean']:.2f}, {MM * health['joint_error_max']:.1f}"
        cells += [
            f"{MM * health['penetration_mean']:.2f}, {MM * health['penetration_max']:.1f}",
            f"{health['penetration_rate']:.3%}",
            f"{MM * health['moved_max']:.1f}" if row["scene"] in STACKS else "",
            gaps if health["joint_error_max"] else "",
            str(health["escaped"]),
        ]
    return f"| {' | '.join(cells)} |"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=f"{', '.join(SCENES)} (default: all but soak)")
    engines = ["sinew", *PEER_BUILDS]
    parser.add_argument("--engines", nargs="+", choices=engines, default=["sinew", "rapier"])
    parser.add_argument("--threads", nargs="+", type=int, default=[1], metavar="N")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="runs of each program (default: 5)")
    parser.add_argument("--steps", type=int, metavar="N", help="instead of each scene's own")
    parser.add_argument("--simd", default="auto", help="Sinew's SIMD level")
    parser.add_argument("--cpu", action="store_true", help="use the stepping thread's CPU time, on a busy machine")
    parser.add_argument("--no-quality", action="store_true", help="skip the extra run that measures quality")
    parser.add_argument("--sinew", type=Path, metavar="PATH", help="use this program instead of building one")
    parser.add_argument("--keep-peers", action="store_true", help="use the peers' programs from the last run")
    parser.add_argument("--json", type=Path, default=WORK / "results.json", metavar="FILE", help="where to save")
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
    WORK.mkdir(exist_ok=True)
    print("building", file=sys.stderr)
    sinew = options.sinew or build_sinew()
    programs: dict[int, list[Program]] = {threads: [] for threads in options.threads}
    for threads, lineup in programs.items():
        for engine in options.engines:
            if engine == "sinew":
                lineup.append(sinew_program(sinew, options.simd))
            else:
                lineup += peer_programs(engine, threads, rebuild=not options.keep_peers)

    print(HEADER)
    rows: list[Json] = []
    for name in options.scenes:
        scene = write_scene(name, sinew, options.steps)
        for threads, lineup in programs.items():
            for row in measure(scene, threads, lineup, sinew, options):
                print(table_row(row), flush=True)
                rows.append(row)

    print()
    for peer in PEER_BUILDS:
        for threads in options.threads:
            ratios = [row["ratio"] for row in rows if (row["engine"], row["threads"]) == (peer, threads)]
            if ratios and all(ratios):
                print(f"{peer} ÷ Sinew on {threads} thread(s), geometric mean: {statistics.geometric_mean(ratios):.2f}")
    draft = options.json.with_name(options.json.name + ".part")
    clock = "thread CPU" if options.cpu else "wall"
    draft.write_text(json.dumps({"version": 1, "clock": clock, "rounds": options.rounds, "rows": rows}, indent=1))
    draft.replace(options.json)
    print(f"saved {options.json}", file=sys.stderr)


if __name__ == "__main__":
    main()
