"""Judges what `sinew train --json` printed, on standard input, by the targets `built-in` or `trained`."""

import json
import sys

# The least and the most of each figure.
TARGETS: dict[str, dict[str, tuple[float, float]]] = {
    "built-in": {
        "standing_at_1_5": (0.95, 1),
        "hops": (0, 0.05),
        "walking_at_1_0": (0.97, 1),
        "walking_at_1_5": (0.85, 1),
        "slopes": (0.95, 1),
        "bumps": (0.95, 1),
        "running": (0.95, 1),
        "joint_error_degrees": (0, 5),
        "sliding": (0, 0.03),
        "speed_share": (0.9, 1.1),
    },
    "trained": {"walking_at_1_0": (0.9, 1)},
}


def main() -> int:
    report = json.load(sys.stdin)["report"]
    print(json.dumps(report))
    missed = [name for name, (least, most) in TARGETS[sys.argv[1]].items() if not least <= report[name] <= most]
    for name in missed:
        print(f"{name} misses its target", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
