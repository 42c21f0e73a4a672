"""What scenes are made of."""

import math
from collections.abc import Iterator
from random import Random
from typing import Any

Json = dict[str, Any]
Vector = tuple[float, float, float]

ALONG_X, ALONG_Y, ALONG_Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)
WEIGHTLESS: Json = {"gravity": [0, 0, 0]}


def box(x: float, y: float, z: float) -> Json:
    return {"type": "box", "half_extents": [x, y, z]}


def sphere(radius: float) -> Json:
    return {"type": "sphere", "radius": radius}


def capsule(radius: float, half_height: float) -> Json:
    return {"type": "capsule", "radius": radius, "half_height": half_height}


def compound(children: list[Json]) -> Json:
    return {"type": "compound", "children": children}


def placed(shape: Json, position: Vector, **keys: object) -> Json:
    """A dynamic body, or a child of a compound."""
    return {"shape": shape, "position": position, **keys}


def floor(half_width: float = 100) -> Json:
    return placed(box(half_width, 0.5, half_width), (0, -0.5, 0), kind="static")


def walls(half_width: float) -> list[Json]:
    """Four walls, 40 m high, about a square."""
    reach, long = half_width + 1, half_width + 2
    sides = [((side * reach, 19, 0), box(1, 21, long)) for side in (-1, 1)]
    ends = [((0, 19, side * reach), box(long, 21, 1)) for side in (-1, 1)]
    return [{"kind": "static", "position": position, "shape": shape} for position, shape in sides + ends]


def about(axis: Vector, angle: float) -> list[float]:
    return [*(part * math.sin(angle / 2) for part in axis), math.cos(angle / 2)]


def random_rotation(draw: Random) -> list[float]:
    return about(random_vector(draw, 1), draw.uniform(0, math.tau))


def random_vector(draw: Random, length: float) -> Vector:
    """Evenly over a sphere."""
    y, angle = draw.uniform(-1, 1), draw.uniform(0, math.tau)
    across = length * math.sqrt(1 - y * y)
    return across * math.cos(angle), length * y, across * math.sin(angle)


def primitive(draw: Random, radius: float) -> Json:
    """A sphere, box or capsule that every engine has, between half and all of `radius` in each half extent."""
    x, y, z = (radius * draw.uniform(0.5, 1) for _ in range(3))
    return [sphere(x), box(x, y, z), capsule(x / 2, y / 2)][draw.randrange(3)]


def grid(counts: tuple[int, int, int], spacing: float, lowest: float) -> Iterator[Vector]:
    """A block of points about the Y axis, bottom layer first."""
    columns, layers, rows = counts
    for layer in range(layers):
        for row in range(rows):
            for column in range(columns):
                yield spacing * (column - (columns - 1) / 2), lowest + spacing * layer, spacing * (row - (rows - 1) / 2)


def ground_height(x: float, z: float) -> float:
    """Hills within 1 m of zero, with ripples."""
    return round(0.5 * math.sin(x / 3.5) + 0.4 * math.cos(z / 2.9 + x / 11) + 0.04 * math.sin(2 * x - 2.1 * z), 4)


def ground_points(width: float, cells: int) -> list[list[Vector]]:
    ticks = [round(width * tick / cells - width / 2, 4) for tick in range(cells + 1)]
    return [[(x, ground_height(x, z), z) for x in ticks] for z in ticks]


def ground_field(width: float, cells: int) -> Json:
    heights = [[y for _, y, _ in row] for row in ground_points(width, cells)]
    return {"kind": "static", "shape": {"type": "heightfield", "size": [width, width], "heights": heights}}


def ground_mesh(width: float, cells: int) -> Json:
    """Two triangles a cell."""
    triangles = []
    for row in range(cells):
        for column in range(cells):
            near = row * (cells + 1) + column
            far = near + cells + 1
            triangles += [(near, far, far + 1), (near, far + 1, near + 1)]
    vertices = [point for row in ground_points(width, cells) for point in row]
    return {"kind": "static", "shape": {"type": "mesh", "vertices": vertices, "triangles": triangles}}


def awake(steps: int, bodies: list[Json], **keys: object) -> Json:
    """A scene in which nothing sleeps, so that every engine does the same work."""
    return {"steps": steps, "sleep": False, "bodies": bodies, **keys}
