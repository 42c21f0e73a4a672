#!/usr/bin/env python3
"""Measures how Sinew's step grows with threads, bodies and sleepers, how even it is, and what its layers cost."""

import argparse
import csv
import io
import json
import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from engines import BARE, WORK, Program, build_sinew, expand, output_of, programs_of, write_atomically
from scenes import SCENES, Json
from scenes.heaps import primitives, terrain
from scenes.jointed import chains, net
from scenes.parts import box
from table import markdown

SOAK_STEPS = 18_000
# By then the soak's bodies have landed.
LANDING_STEPS = 600
# Enough for the rain to land, and few enough for 100,000 bodies in Rapier.
GROWTH_STEPS = 120
# By then the bystanders sleep.
SETTLING_STEPS = 120
CORES = [2, 8, 16]
PHYSICS_STAGES = ["control", "walkers", "broad_phase", "narrow_phase", "solve"]

FLOOR: Json = {"kind": "static", "position": [0, -0.5, 0], "shape": box(80, 0.5, 80)}

# What is measured, the result and the target.
Line = list[str]


@dataclass(frozen=True)
class Bench:
    sinew: Path
    rounds: int
    rebuild: bool

    def programs(self, engine: str) -> list[Program]:
        return programs_of(engine, 1, self.sinew, self.rebuild)

    def scene(self, name: str) -> Path:
        source = SCENES[name]
        return expand(name, source if isinstance(source, str) else source(), self.sinew)

    def alternate(self, runs: list[tuple[Program, Path, int]]) -> list[Json]:
        """Each run's median report."""
        rounds = [[program.time(scene, threads) for program, scene, threads in runs] for _ in range(self.rounds)]
        return [sorted(reports, key=mean_ms)[self.rounds // 2] for reports in zip(*rounds, strict=True)]

    def best_steps(self, runs: list[tuple[Path, int]]) -> list[list[float]]:
        """For each scene on its number of threads, each step's shortest time in any round."""
        (ours,), path = self.programs("sinew"), WORK / "timings.csv"

        def step_times(scene: Path, threads: int) -> list[float]:
            ours.time(scene, threads, "--timings", str(path))
            with path.open(encoding="utf-8") as file:
                return [float(row["ms"]) for row in csv.DictReader(file)]

        rounds = [[step_times(*run) for run in runs] for _ in range(self.rounds)]
        return [[min(times) for times in zip(*own, strict=True)] for own in zip(*rounds, strict=True)]


def mean_ms(report: Json) -> float:
    return float(report["step_ms"]["mean"])


def people(count: int, width: float) -> Json:
    """Characters that walk in circles and plant their feet."""
    region = {"min": [-width / 2, 3, -width / 2], "max": [width / 2, 3, width / 2]}
    return {"count": count, "region": region, "clip": "walk", "root_motion": True, "turn_rate": 1, "foot_ik": True}


def gain_of_two(bench: Bench, scene: Path) -> float:
    one, two = bench.best_steps([(scene, 1), (scene, 2)])
    return sum(one) / sum(two)


def threads(bench: Bench) -> Iterator[Line]:
    crowd = {"steps": 300, "bodies": [FLOOR], "crowds": [people(1000, 100) | {"skin": True}]}
    scenes = {"10,000 bodies": bench.scene("terrain_10k"), "1,000 characters": expand("crowd", crowd, bench.sinew)}
    for name, scene in scenes.items():
        yield [f"2 threads against 1, {name}", f"{gain_of_two(bench, scene):.2f}×", "1.8×"]


def every_scene(bench: Bench) -> Iterator[Line]:
    gains = {name: gain_of_two(bench, bench.scene(name)) for name in SCENES if name not in ("rays", "soak")}
    worst = ", ".join(f"{gains[name]:.2f}× `{name}`" for name in sorted(gains, key=gains.__getitem__)[:3])
    result = f"{statistics.geometric_mean(gains.values()):.2f}×; the least are {worst}"
    yield [f"2 threads against 1, geometric mean of {len(gains)} scenes", result, "none under 1×"]


@dataclass(frozen=True)
class Shares:
    """Milliseconds of a mean step: outside passes, in their tasks, in the longest of each, and on the busiest core."""

    serial: float
    work: float
    critical_path: float
    shared: float

    def speed_up(self) -> float:
        return (self.serial + self.work) / (self.serial + self.shared)


def rehearse(bench: Bench, bare: Program, scene: Path, count: int) -> dict[str, Shares]:
    """Each stage's times on one thread with the tasks of `count`, by the least of any round in each step."""
    command = [*bare.command, "--cores", str(count), str(scene)]
    rounds = [list(csv.DictReader(io.StringIO(output_of(command)))) for _ in range(bench.rounds)]
    stages: dict[str, list[list[float]]] = {}
    for rows in zip(*rounds, strict=True):
        serial = min(float(row["total"]) - float(row["work"]) for row in rows)
        passes = [min(float(row[key]) for row in rows) for key in ["work", "critical_path", "shared"]]
        stages.setdefault(rows[0]["stage"], []).append([serial, *passes])
    means = {name: [1000 * statistics.mean(it) for it in zip(*steps, strict=True)] for name, steps in stages.items()}
    means["the step"] = [sum(times) for times in zip(*means.values(), strict=True)]
    return {name: Shares(*times) for name, times in means.items()}


def cores(bench: Bench) -> Iterator[Line]:
    """A prediction leaves out hand-offs between threads, and what they lose to shared caches and memory."""
    (bare,), scene = bench.programs(BARE), bench.scene("terrain_10k")
    rehearsals = {count: rehearse(bench, bare, scene, count) for count in CORES}
    for name, it in rehearsals[max(CORES)].items():
        times = (
            f"{it.serial:.2f} ms serial, {it.work:.2f} ms in tasks, critical path {it.serial + it.critical_path:.2f} ms"
        )
        yield [f"10,000 bodies, {name}", times, ""]
        gains = ", ".join(f"{rehearsals[count][name].speed_up():.2f}× on {count}" for count in CORES)
        yield [f"predicted speed-up, {name}", f"{gains} cores", ""]
    step = rehearsals[max(CORES)]["the step"]
    yield ["serial share, 10,000 bodies", f"{step.serial / (step.serial + step.work):.1%}", "3%"]


def growth(bench: Bench) -> Iterator[Line]:
    (ours,) = bench.programs("sinew")
    sources = {
        "a pile of 1,000": [primitives(count) for count in (1000, 10_000)],
        "a net of 2,500": [net(side) for side in (50, 158)],
        "one chain of 1,000": [chains(1, links) for links in (1000, 10_000)],
    }
    for name, pair in sources.items():
        scenes = [expand(f"tenfold_{index}", source, bench.sinew) for index, source in enumerate(pair)]
        rounds = [[ours.time(scene, 1)["step_ms"]["cpu_mean"] for scene in scenes] for _ in range(bench.rounds)]
        before, after = map(min, zip(*rounds, strict=True))
        yield [f"ten times the size, from {name}", f"{after / before:.1f}× ({before:.3g} to {after:.3g} ms)", "13×"]


def large(bench: Bench) -> Iterator[Line]:
    counts = [10_000, 100_000]
    scenes = [expand(f"growth_{count}", terrain(count, GROWTH_STEPS), bench.sinew) for count in counts]
    programs = [*bench.programs("sinew"), *bench.programs("rapier")]
    reports = bench.alternate([(program, scene, 1) for scene in scenes for program in programs])
    (small, *small_peers), (large, *large_peers) = reports[: len(programs)], reports[len(programs) :]
    theirs = [min(map(mean_ms, peers)) for peers in (small_peers, large_peers)]
    for name, (before, after) in {"Sinew": (mean_ms(small), mean_ms(large)), "Rapier": theirs}.items():
        result = f"{after / before:.1f}× ({before:.3g} to {after:.3g} ms)"
        yield [f"10,000 to 100,000 awake bodies, {name}", result, "under Rapier's" if name == "Sinew" else ""]
    memory = bench.programs(BARE)[0].time(scenes[1], 1)["memory_kb"] / counts[1]
    yield [f"memory a body, with {large['contacts'] / counts[1]:.1f} contacts", f"{memory:.1f} KB", "2.5 KB"]


def bystanders(count: int) -> list[Json]:
    """Static blocks with a box asleep on each, on a grid beside the hills."""
    side, bodies = math.ceil(math.sqrt(count / 2)), []
    for index in range(count // 2):
        x, z = 20 + 2 * (index % side), 2 * (index // side) - side
        bodies.append({"kind": "static", "position": [x, -0.5, z], "shape": box(0.5, 0.5, 0.5)})
        bodies.append({"position": [x, 0.25, z], "shape": box(0.25, 0.25, 0.25)})
    return bodies


def sleepers(bench: Bench) -> Iterator[Line]:
    alone = json.loads(bench.scene("terrain_1k").read_text(encoding="utf-8"))
    alone["sleep"] = True
    for body in alone["bodies"]:
        body["can_sleep"] = False
    beside = alone | {"bodies": alone["bodies"] + bystanders(100_000)}
    scenes = [write_atomically(WORK / f"sleepers_{n}.json", json.dumps(s)) for n, s in enumerate([alone, beside])]
    steps = bench.best_steps([(scene, 1) for scene in scenes])
    without, with_them = (statistics.mean(times[SETTLING_STEPS:]) for times in steps)
    yield ["100,000 sleeping or static bodies beside 1,000 awake", f"{with_them / without:.2f}×", "at most 1.2×"]


def tail(bench: Bench) -> Iterator[Line]:
    (times,) = bench.best_steps([(expand("soak", "soak", bench.sinew, SOAK_STEPS), 1)])
    for name, steps in {"five minutes' soak": times, "the same after its first 10 s": times[LANDING_STEPS:]}.items():
        mean, slow = statistics.mean(steps), statistics.quantiles(steps, n=1000)[-1]
        result = f"{slow / mean:.2f}× the mean ({slow:.2f} against {mean:.2f} ms)"
        yield [f"99.9th percentile step of {name}", result, "under 2×"]


def hecs(bench: Bench) -> Iterator[Line]:
    programs = [*bench.programs("sinew"), *bench.programs(BARE)]
    for name in ["pyramid_5k", "terrain_1k", "terrain_10k"]:
        scene = bench.scene(name)
        hosted, bare = bench.alternate([(program, scene, 1) for program in programs])
        # Two runs differ by noise too. The time outside the stages comes from one.
        outside = mean_ms(hosted) / sum(hosted["stages_ms"][stage] for stage in PHYSICS_STAGES) - 1
        result = f"{outside:+.1%} within a run; {mean_ms(hosted) / mean_ms(bare) - 1:+.1%} against the bare crate"
        yield [f"the hecs layer, {name}", result, "under 5%"]


def detail(bench: Bench) -> Iterator[Line]:
    (ours,) = bench.programs("sinew")
    for name, outfit in {"bare": {}, "with ragdolls and capes": {"ragdoll": True, "cape": True}}.items():
        full = {"steps": 200, "bodies": [FLOOR], "crowds": [people(200, 100) | outfit]}
        scenes = {"full": full, "reduced": full | {"detail": {"focus": [[0, 1, 0]]}}}
        runs = [(ours, expand(f"detail_{key}", scene, bench.sinew), 1) for key, scene in scenes.items()]
        before, after = map(mean_ms, bench.alternate(runs))
        result = f"{1 - after / before:.0%} less ({before:.3g} to {after:.3g} ms)"
        yield [f"level of detail, 200 characters over 100 m, {name}", result, "60% less"]


def rollback(bench: Bench) -> Iterator[Line]:
    (ours,) = bench.programs("sinew")
    fighters = people(16, 14) | {"ragdoll": "powered", "skin": True, "hit_boxes": 8}
    crates = {"count": 300, "region": {"min": [-7, 3, -7], "max": [7, 9, 7]}}
    scene = expand(
        "rollback", {"steps": 200, "bodies": [FLOOR], "crowds": [fighters], "scatter": [crates]}, bench.sinew
    )
    reports = [ours.time(scene, 1, "--rollback", "8") for _ in range(bench.rounds)]
    costs = [(it["snapshot_ms"]["restore"] + 8 * it["snapshot_ms"]["replayed_step"]) / mean_ms(it) for it in reports]
    result = f"{statistics.median(costs):.1f} ordinary steps"
    yield ["a restore and 8 replayed steps, 16 characters and 300 bodies", result, "under 8"]


MEASURES: dict[str, Callable[[Bench], Iterator[Line]]] = {
    measure.__name__: measure
    for measure in [threads, every_scene, cores, growth, large, sleepers, tail, hecs, detail, rollback]
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"{', '.join(MEASURES)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="runs of each program (default: 3)")
    parser.add_argument("--sinew", type=Path, metavar="PATH", help="use this program instead of building one")
    parser.add_argument("--keep-peers", action="store_true", help="use the other programs from the last run")
    options = parser.parse_args()
    if options.rounds < 1 or not set(options.measures) <= set(MEASURES):
        parser.error(f"--rounds must be at least 1, and the measures are {', '.join(MEASURES)}")
    bench = Bench(options.sinew or build_sinew(), options.rounds, not options.keep_peers)
    lines = [line for name in options.measures or MEASURES for line in MEASURES[name](bench)]
    print(markdown(["measure", "result", "target"], lines))


if __name__ == "__main__":
    main()
