"""Scenes of many single shapes that touch."""

import math
from random import Random

from .parts import (
    ALONG_Y,
    ALONG_Z,
    WEIGHTLESS,
    Json,
    about,
    awake,
    box,
    compound,
    floor,
    grid,
    placed,
    primitive,
    random_rotation,
    random_vector,
    walls,
)

MIXED = ["sphere", "box", "capsule", "cylinder", "cone", "hull"]


def pyramid(levels: int, steps: int) -> Json:
    return {"steps": steps, "sleep": False, "bodies": [floor()], "stacks": [{"levels": levels}]}


def terrain(count: int, steps: int) -> Json:
    """Mixed bodies that rain on walled hills, four to a square metre."""
    half = math.sqrt(count / 4) / 2
    width = 2 * math.ceil(half + 1)
    ground = {"type": "terrain", "size": [width, width], "cells": [width, width], "height": 1.5, "wavelength": 10}
    region = {"min": [-half, 2, -half], "max": [half, 10, half]}
    return {
        "steps": steps,
        "sleep": False,
        "bodies": [{"kind": "static", "shape": ground}, *walls(half)],
        "scatter": [{"count": count, "region": region, "shapes": MIXED}],
    }


def drum() -> Json:
    """2,000 hulls in a drum of sixteen staves with four paddles, which turns about Z."""
    radius, half_length, staves = 8.0, 6.0, 16

    def part(angle: float, distance: float, shape: Json) -> Json:
        position = [distance * math.cos(angle), distance * math.sin(angle), 0]
        return {"position": position, "rotation": about(ALONG_Z, angle), "shape": shape}

    stave = box(0.5, (radius + 1) * math.tan(math.pi / staves), half_length + 1)
    parts = [part(math.tau * index / staves, radius + 0.5, stave) for index in range(staves)]
    parts += [part(math.tau * index / 4, radius - 0.5, box(0.6, 0.2, half_length)) for index in range(4)]
    lid = box(radius + 1, radius + 1, 0.5)
    parts += [{"position": [0, 0, side * (half_length + 0.5)], "shape": lid} for side in (-1, 1)]
    shell = {"kind": "kinematic", "angular_velocity": [0, 0, 0.5], "shape": {"type": "compound", "children": parts}}
    region = {"min": [-5.3, -5.3, -half_length], "max": [5.3, 5.3, half_length]}
    hulls = {"count": 2000, "region": region, "shapes": ["hull"]}
    return {"steps": 400, "sleep": False, "bodies": [shell], "scatter": [hulls]}


def tumbler() -> Json:
    """The drum as a dynamic body that a hinge's motor turns, with 1,000 primitives."""
    draw, (shell,) = Random(1), drum()["bodies"]
    load = [placed(primitive(draw, 0.28), point) for point in grid((10, 10, 10), 0.9, -4)]
    motor = {"speed": shell["angular_velocity"][2], "max_force": 1e9}
    hinge = {"type": "hinge", "b": "drum", "axis": ALONG_Z, "motor": motor}
    return awake(240, [shell | {"name": "drum", "kind": "dynamic"}, *load], joints=[hinge])


def heap(shapes: list[Json], side: int, spacing: float, steps: int = 240) -> Json:
    """The shapes, turned every way, fall into a pit from layers of `side` by `side`."""
    draw, points = Random(1), grid((side, math.ceil(len(shapes) / side**2), side), spacing, spacing)
    bodies = [
        placed(shape, point, rotation=random_rotation(draw)) for shape, point in zip(shapes, points, strict=False)
    ]
    return awake(steps, [floor(), *walls(side * spacing / 2), *bodies])


def primitives(count: int = 1000) -> Json:
    draw = Random(2)
    return heap([primitive(draw, 0.4) for _ in range(count)], round(math.sqrt(count / 6)), 1.25)


def movers(scene: Json) -> list[Json]:
    return [body for body in scene["bodies"] if body.get("kind") != "static"]


def mixed_masses() -> Json:
    """Densities over three orders of magnitude."""
    draw, scene = Random(3), primitives()
    for body in movers(scene):
        body["density"] = 12 * 1000 ** draw.random()
    return scene


def removals() -> Json:
    """Once 2,000 bodies have landed, five go in every step."""
    scene, first_step, each_step = primitives(2000), 50, 5
    doomed = Random(3).sample(movers(scene), each_step * (scene["steps"] - first_step))
    actions = []
    for index, body in enumerate(doomed):
        body["name"] = f"doomed{index}"
        actions.append({"step": first_step + index // each_step, "target": body["name"], "remove": True})
    return scene | {"sleep": True, "actions": actions}


def rocks() -> Json:
    """300 ellipsoids, as hulls of 180 corners."""
    draw = Random(2)

    def rock() -> Json:
        x, y, z = (draw.uniform(0.3, 0.5) for _ in range(3))
        units = (random_vector(draw, 1) for _ in range(180))
        return {"type": "hull", "points": [(x * a, y * b, z * c) for a, b, c in units]}

    return heap(draw.choices([rock() for _ in range(10)], k=300), 7, 1.05)


def barrels() -> Json:
    """64 stacks of five prisms with 60 sides."""
    draw, angles = Random(1), [math.tau * side / 60 for side in range(60)]
    points = [(0.35 * math.sin(angle), y, 0.35 * math.cos(angle)) for angle in angles for y in (-0.44, 0.44)]
    shape = {"type": "hull", "points": points}
    stacked = [placed(shape, point, rotation=about(ALONG_Y, draw.random())) for point in grid((8, 5, 8), 0.9, 0.45)]
    return awake(240, [floor(), *stacked])


def planks() -> Json:
    """300 thin planks that spin as they fall."""
    draw, scene = Random(2), heap([box(1.4, 0.025, 0.12)] * 300, 5, 3)
    for body in movers(scene):
        body["angular_velocity"] = random_vector(draw, 7)
    return scene


def pallets() -> Json:
    """Four dynamic slabs that each carry 400 boxes."""
    draw, bodies = Random(1), [floor()]
    for middle, y, _ in grid((4, 1, 1), 11, 0.15):
        bodies.append(placed(box(4.8, y, 4.8), (middle, y, 0), mass=400))
        for x, height, z in grid((20, 1, 20), 0.45, 0.5):
            rotation = about(ALONG_Y, draw.uniform(0, math.tau))
            bodies.append(placed(box(0.14, 0.14, 0.14), (middle + x, height, z), rotation=rotation, mass=3))
    return awake(240, bodies)


def ricochets(bullet: bool) -> Json:
    """1,000 small elastic bodies at 55 m/s in a shut room. `bullet` turns on the peers' continuous collision."""
    draw, half = Random(1), 10.5
    lid = placed(box(half + 2, 1, half + 2), (0, 2 * half + 1, 0), kind="static")
    surface = {"friction": 0, "restitution": 1, "bullet": bullet}
    points = grid((10, 10, 10), 2, 1.5)
    shots = [placed(primitive(draw, 0.16), point, velocity=random_vector(draw, 55), **surface) for point in points]
    return awake(120, [floor(), *walls(half), lid, *shots], **WEIGHTLESS)


def blocks(counts: tuple[int, int, int], width: float) -> Json:
    """A compound of flush cubes."""
    cube = box(width / 2, width / 2, width / 2)
    return compound([placed(cube, point) for point in grid(counts, width, -width * (counts[1] - 1) / 2)])


def voxels() -> Json:
    return heap([blocks((6, 6, 6), 0.22)] * 20, 3, 2.4)


def hoops() -> Json:
    """60 compounds of 40 boxes."""
    angles = [math.tau * index / 40 for index in range(40)]
    link = box(0.09, 0.07, 0.09)
    links = [placed(link, (0.8 * math.cos(a), 0.8 * math.sin(a), 0), rotation=about(ALONG_Z, a)) for a in angles]
    return heap([compound(links)] * 60, 3, 1.9)


def ships() -> Json:
    """100 compounds of 96 boxes that fly and spin, and touch nothing."""
    draw, hull = Random(1), blocks((8, 3, 4), 0.45)
    points = grid((5, 4, 5), 25, 0)
    fleet = [placed(hull, point, velocity=(5, 0, 18), angular_velocity=random_vector(draw, 1.8)) for point in points]
    return awake(240, fleet, **WEIGHTLESS)


def one_box() -> Json:
    """What a step costs with next to nothing in it."""
    return awake(20_000, [floor(), placed(box(0.4, 0.4, 0.4), (0, 0.4, 0))])
