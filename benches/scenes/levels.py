"""Scenes in which most of what exists does not move."""

import math
from pathlib import Path
from random import Random

from .parts import (
    ALONG_Y,
    Json,
    about,
    awake,
    box,
    compound,
    floor,
    grid,
    ground_height,
    ground_mesh,
    placed,
    primitive,
    random_rotation,
    random_vector,
    sphere,
)

LEVEL = Path(__file__).resolve().parents[3] / "shared/data/levels/zdm2.glb"
# A mesh with this many cells each way has about 200,000 triangles.
FINE_CELLS = 320


def on_mesh(width: float, side: int, spacing: float, radius: float, steps: int) -> Json:
    """`side` by `side` primitives that fall on a mesh."""
    draw, points = Random(1), grid((side, 1, side), spacing, 2.1)
    bodies = [placed(primitive(draw, radius), point, rotation=random_rotation(draw)) for point in points]
    return awake(steps, [ground_mesh(width, FINE_CELLS), *bodies])


def containers() -> Json:
    """Nine boxes 6 m long that skid over triangles of 14 cm."""
    draw, shape = Random(1), box(1.2, 1.3, 3)
    turned = [
        placed(shape, point, rotation=about(ALONG_Y, draw.uniform(0, math.pi))) for point in grid((3, 1, 3), 7.5, 2.5)
    ]
    return awake(120, [ground_mesh(45, FINE_CELLS), *(body | {"velocity": (2, 0, 5.5)} for body in turned)])


def shots() -> Json:
    """289 small bodies that graze triangles of 1 m at 75 m/s."""
    draw, bodies = Random(1), []
    for x, y, z in grid((17, 1, 17), 3, 2):
        bodies.append(placed(primitive(draw, 0.16), (x - 30, y, z - 20), velocity=(60, draw.uniform(-10, -2), 45)))
    return awake(60, [ground_mesh(200, 200), *bodies])


def wrecks() -> Json:
    """Nine tangles of 60 thin bars that tumble at 14 m/s over triangles of 0.5 m."""
    draw = Random(1)

    def bar() -> Json:
        position = draw.uniform(-0.85, 0.85), draw.uniform(-0.55, 0.55), draw.uniform(-1.9, 1.9)
        return placed(box(0.035, 0.45, 0.035), position, rotation=random_rotation(draw))

    shape, points = compound([bar() for _ in range(60)]), grid((3, 1, 3), 8, 3.2)
    bodies = [placed(shape, point, velocity=(0, 0, 14), angular_velocity=random_vector(draw, 4.5)) for point in points]
    return awake(120, [ground_mesh(100, 200), *bodies])


def tiles() -> Json:
    """25 balls that roll over 200,000 static cubes."""
    draw, cube = Random(1), box(0.5, 0.5, 0.5)
    paving = [placed(cube, point, kind="static") for point in grid((500, 1, 400), 1, -0.5)]
    balls = [placed(sphere(0.35), point, velocity=(1.5, 0, draw.uniform(1, 2.5))) for point in grid((5, 1, 5), 4, 0.4)]
    return awake(600, paving + balls)


def sleepers() -> Json:
    """Ten heavy balls that plough into 10,000 sleeping crates."""
    draw, crate = Random(1), box(0.35, 0.35, 0.35)
    stacks = [placed(crate, (x, y, z)) for x, _, z in grid((71, 1, 71), 1.8, 0) for y in (0.35, 1.05)]
    starts = [(draw.uniform(-60, 60), 0.8, -67) for _ in range(10)]
    balls = [placed(sphere(0.8), start, velocity=(0, 0, 9), mass=12_000) for start in starts]
    return {"steps": 600, "bodies": [floor(200), *stacks, *balls]}


def walkers() -> Json:
    """484 walkers that cross a mesh of hills, each its own way."""
    draw, crowd = Random(1), []
    for x, _, z in grid((22, 1, 22), 3.2, 0):
        bearing = draw.uniform(0, math.tau)
        velocity = 1.8 * math.sin(bearing), 0, 1.8 * math.cos(bearing)
        crowd.append({"position": (x, ground_height(x, z) + 0.15, z), "velocity": velocity})
    return awake(240, [ground_mesh(90, 90)], walkers=crowd)


def rays() -> Json:
    """100,000 rays a step, from random points in a real level."""
    draw = Random(1)

    def ray() -> Json:
        origin = [draw.uniform(-20, 20), draw.uniform(-5, 10), draw.uniform(-20, 20)]
        return {"origin": origin, "direction": [draw.gauss(0, 1) for _ in range(3)], "length": 100}

    level = {"kind": "static", "shape": {"type": "mesh", "file": str(LEVEL)}}
    return {"steps": 20, "bodies": [level], "rays": [ray() for _ in range(100_000)]}
