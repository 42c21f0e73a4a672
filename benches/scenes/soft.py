"""Scenes of soft bodies. Each is about as stiff as the peers' solvers make theirs, and skins bend as freely."""

import math

from .parts import Json, awake, box, floor, placed

CLOTH_CELL = 0.1


def cloth(cells: int) -> Json:
    """A square sheet that falls over a grid of balls, boxes and capsules, 2.5 m apart."""
    side = cells * CLOTH_CELL
    count = round(side / 2.5)
    shapes: list[Json] = [
        {"type": "sphere", "radius": 0.7},
        box(0.5, 0.5, 0.5),
        {"type": "capsule", "radius": 0.5, "half_height": 0.3},
    ]
    places = [
        (2.5 * (x - (count - 1) / 2), 0.5, 2.5 * (z - (count - 1) / 2)) for x in range(count) for z in range(count)
    ]
    bodies = [placed(shapes[index % 3], place, kind="static") for index, place in enumerate(places)]
    sheet = {"type": "cloth", "corner": (-side / 2, 1.6, -side / 2), "edges": [(side, 0, 0), (0, 0, side)]}
    keys = {"cells": [cells] * 2, "mass": 0.3 * side**2, "stiffness": 300, "bending": 0, "self_collision": False}
    return awake(300, [floor(), *bodies], soft_bodies=[sheet | keys])


def dropped(count: int, keys: Json) -> Json:
    """Each falls on the floor from 1 to 2 m, too far from the others to meet them."""
    side = math.ceil(math.sqrt(count))
    places = [
        (4 * (index % side - side / 2), 1.5 + index % 7 / 6, 4 * (index // side - side / 2)) for index in range(count)
    ]
    return awake(300, [floor()], soft_bodies=[keys | {"position": place} for place in places])


def balloons(count: int) -> Json:
    """Of 152 nodes each."""
    shape = {"type": "sphere", "radius": 0.5}
    return dropped(
        count,
        {
            "type": "balloon",
            "shape": shape,
            "cell": 0.157,
            "mass": 20,
            "stiffness": 22000,
            "pressure": 1500,
            "bending": 0,
        },
    )


def jellies(count: int) -> Json:
    """Of 125 nodes each."""
    return dropped(
        count, {"type": "solid", "shape": box(0.5, 0.5, 0.5), "cell": 0.25, "mass": 1000, "youngs_modulus": 7e5}
    )
