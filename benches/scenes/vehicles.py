"""Scenes of wheeled vehicles."""

import math
from random import Random

from .parts import Json, awake, box, placed

SPACING = 16
# Of the terrain, in metres.
CELL, MARGIN = 2, 150
WHEEL: Json = {"radius": 0.34, "width": 0.22, "travel": 0.27, "spring": {"stiffness": 30_000, "damping": 3000}}


def height(x: float, z: float) -> float:
    """Slopes of up to about 10°."""
    return round(1.2 * math.sin(x / 14) + 0.9 * math.cos(z / 11 + x / 37) + 0.05 * math.sin(0.7 * x - 0.8 * z), 3)


def on_terrain(count: int) -> Json:
    """Cars that pull away over hills, each on its own curve, so that some collide."""
    draw, side = Random(1), math.ceil(math.sqrt(count))
    cells = (side * SPACING + 2 * MARGIN) // CELL
    ticks = [CELL * (tick - cells / 2) for tick in range(cells + 1)]
    heights = [[height(x, z) for x in ticks] for z in ticks]
    terrain = {"type": "heightfield", "size": [CELL * cells] * 2, "heights": heights}
    bodies: list[Json] = [{"kind": "static", "shape": terrain}]
    wheels = [WHEEL | {"position": (x, -0.5, z)} for z in (1.45, -1.45) for x in (0.78, -0.78)]
    vehicles, actions = [], []
    for index in range(count):
        name, (x, z) = f"car{index}", (SPACING * (place - (side - 1) / 2) for place in divmod(index, side))
        bodies.append(placed(box(0.9, 0.35, 2), (x, height(x, z) + 1, z), name=name, mass=1300))
        vehicles.append({"body": name, "wheels": wheels, "max_steer": 0.5})
        actions.append({"step": 1, "target": name, "drive": {"throttle": 0.3, "steer": draw.uniform(-0.3, 0.3)}})
    return awake(480, bodies, vehicles=vehicles, actions=actions)
