"""The benchmark's rows as Markdown tables."""

import itertools
import statistics

from engines import OURS, PEERS
from scenes import STACKS, Json

MM = 1000
# A win counts only while each of these is at most a tenth worse than the peer's.
JUDGED = {"penetration_mean": "overlap", "moved_max": "drift", "joint_error_mean": "joint gap"}
ALLOWED_EXCESS = 1.1
RIVALS = {"Rapier": ["rapier"], "the faster of Box3D and Jolt": ["box3d", "jolt"]}
# No one scene may carry a mean.
MOST_COUNTED = 10


def markdown(header: list[str], lines: list[list[str]]) -> str:
    rows = [f"| {' | '.join(cells)} |" for cells in [header, *lines]]
    return "\n".join([rows[0], "|---" * len(header) + "|", *rows[1:]]) if lines else ""


def by_run(rows: list[Json]) -> dict[tuple[str, int], dict[str, Json]]:
    """The rows of each scene and thread count, by engine."""
    runs: dict[tuple[str, int], dict[str, Json]] = {}
    for row in rows:
        runs.setdefault((row["scene"], row["threads"]), {})[row["engine"]] = row
    return runs


def times(rows: list[Json]) -> str:
    """Median ms a step, half the spread of the runs, and the ratio to Sinew's time."""

    def cell(row: Json | None, ours: Json | None) -> str:
        if not row:
            return "refused"
        spread = (row["max_ms"] - row["min_ms"]) / 2 / row["median_ms"]
        ratio = f", **{row['median_ms'] / ours['median_ms']:.2f}×**" if ours and row["engine"] in PEERS else ""
        return f"{row['median_ms']:.3g} ±{spread:.0%}{ratio}"

    engines = list(dict.fromkeys(row["engine"] for row in rows))
    lines = [
        [scene, str(threads), *(cell(run.get(engine), run.get("sinew")) for engine in engines)]
        for (scene, threads), run in by_run(rows).items()
    ]
    return markdown(["scene", "threads", *engines], lines)


def lost(row: Json) -> int:
    return int(row["health"]["escaped"] + row["health"]["non_finite"]) if row["health"] else 0


def leads(rows: list[Json], threads: int, ours: str, peers: list[str]) -> dict[str, float]:
    """In each scene that one of `peers` runs, the time of the fastest over ours.

    Of several peers, one that loses more bodies than Sinew counts only if they all do.
    """
    losses: dict[tuple[str, str], int] = {}
    for row in rows:
        losses[row["scene"], row["engine"]] = max(lost(row), losses.get((row["scene"], row["engine"]), 0))
    ratios = {}
    for (scene, count), run in by_run(rows).items():
        able = [peer for peer in peers if peer in run]
        sound = [peer for peer in able if losses[scene, peer] <= losses.get((scene, "sinew"), 0)]
        if count == threads and ours in run and able:
            ratios[scene] = min(run[peer]["median_ms"] for peer in sound or able) / run[ours]["median_ms"]
    return ratios


def means(rows: list[Json]) -> str:
    """How many times as fast as its rivals Sinew is over all the scenes."""
    lines = []
    for threads in dict.fromkeys(row["threads"] for row in rows):
        for ours, (name, peers) in itertools.product(OURS, RIVALS.items()):
            if ratios := leads(rows, threads, ours, peers):
                mean = statistics.geometric_mean(min(ratio, MOST_COUNTED) for ratio in ratios.values())
                worst = min(ratios, key=ratios.__getitem__)
                slower = f"{sum(ratio < 1 for ratio in ratios.values())} of {len(ratios)}"
                lines.append([ours, name, str(threads), f"{mean:.2f}×", f"{ratios[worst]:.2f}×, {worst}", slower])
    header = ["engine", "against", "threads", f"geometric mean, each up to {MOST_COUNTED}×", "worst", "slower in"]
    return markdown(header, lines)


def shortfalls(scene: str, ours: Json, theirs: Json) -> str:
    judged = (key for key in JUDGED if key != "moved_max" or scene in STACKS)
    return ", ".join(JUDGED[key] for key in judged if ours[key] > ALLOWED_EXCESS * theirs[key])


def quality(rows: list[Json]) -> str:
    lines = []
    for (scene, _), run in by_run(rows).items():
        ours = run.get("sinew", {}).get("health")
        for engine, row in run.items():
            health = row["health"]
            if not health or not (health["penetration_max"] or health["joint_error_max"]):
                continue
            gaps = f"{MM * health['joint_error_mean']:.2f}, {MM * health['joint_error_max']:.0f}"
            lines.append(
                [
                    scene,
                    engine,
                    f"{MM * health['penetration_mean']:.2f}, {MM * health['penetration_max']:.0f}",
                    f"{health['penetration_rate']:.2%}",
                    f"{MM * health['moved_max']:.0f}" if scene in STACKS else "",
                    gaps if health["joint_error_max"] else "",
                    str(health["escaped"]),
                    shortfalls(scene, ours, health) if ours else "",
                ]
            )
    measures = ["overlap mm: mean, deepest", "over 1 cm", "drift mm", "joint gap mm: mean, widest", "escaped"]
    return markdown(["scene", "engine", *measures, "Sinew over 10% worse in"], lines)
