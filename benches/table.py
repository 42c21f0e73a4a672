"""The benchmark's rows as Markdown tables."""

import statistics

from engines import OURS, PEERS
from scenes import STACKS, Json

MM = 1000
# A win counts only while each of these is at most a tenth worse than the peer's.
JUDGED = {"penetration_mean": "overlap", "moved_max": "drift", "joint_error_mean": "joint gap"}
ALLOWED_EXCESS = 1.1
RIVALS = {"Rapier": ["rapier"], "the faster of Box3D and Jolt": ["box3d", "jolt"]}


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

    def cell(row: Json, ours: Json | None) -> str:
        spread = (row["max_ms"] - row["min_ms"]) / 2 / row["median_ms"]
        ratio = f", **{row['median_ms'] / ours['median_ms']:.1f}×**" if ours and row["engine"] in PEERS else ""
        return f"{row['median_ms']:.3g} ±{spread:.0%}{ratio}"

    engines = list(dict.fromkeys(row["engine"] for row in rows))
    lines = [
        [scene, str(threads), *(cell(run[engine], run.get("sinew")) for engine in engines)]
        for (scene, threads), run in by_run(rows).items()
    ]
    return markdown(["scene", "threads", *engines], lines)


def means(rows: list[Json]) -> str:
    """How many times as fast as its rivals Sinew is over all the scenes."""
    lines = []
    for threads in dict.fromkeys(row["threads"] for row in rows):
        runs = [run for (_, count), run in by_run(rows).items() if count == threads]
        for ours in OURS:
            for name, peers in RIVALS.items():
                if all(engine in runs[0] for engine in [ours, *peers]):
                    ratios = [min(run[peer]["median_ms"] for peer in peers) / run[ours]["median_ms"] for run in runs]
                    mean = statistics.geometric_mean(ratios)
                    lines.append([ours, name, str(threads), f"{mean:.2f}×", f"{min(ratios):.2f}×"])
    return markdown(["engine", "against", "threads", "geometric mean", "least"], lines)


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
