"""The benchmark scenes. Sleep is off in all but the soak, so that every engine does the same work."""

import math
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Vector = tuple[float, float, float]

LEVEL = Path(__file__).resolve().parents[2] / "shared/data/levels/zdm2.glb"
MIXED = ["sphere", "box", "capsule", "cylinder", "cone", "hull"]
# The sides of a hull that stands in for a cylinder or cone.
ROUND_SIDES = 12


def box(x: float, y: float, z: float) -> Json:
    return {"type": "box", "half_extents": [x, y, z]}


def floor() -> Json:
    return {"kind": "static", "position": [0, -0.5, 0], "shape": box(100, 0.5, 100)}


def walls(half_width: float) -> list[Json]:
    """Four walls, 40 m high, about a square."""
    reach, long = half_width + 1, half_width + 2
    sides = [((side * reach, 19, 0), box(1, 21, long)) for side in (-1, 1)]
    ends = [((0, 19, side * reach), box(long, 21, 1)) for side in (-1, 1)]
    return [{"kind": "static", "position": position, "shape": shape} for position, shape in sides + ends]


def about_z(angle: float) -> list[float]:
    return [0, 0, math.sin(angle / 2), math.cos(angle / 2)]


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
        return {"position": position, "rotation": about_z(angle), "shape": shape}

    stave = box(0.5, (radius + 1) * math.tan(math.pi / staves), half_length + 1)
    parts = [part(math.tau * index / staves, radius + 0.5, stave) for index in range(staves)]
    parts += [part(math.tau * index / 4, radius - 0.5, box(0.6, 0.2, half_length)) for index in range(4)]
    lid = box(radius + 1, radius + 1, 0.5)
    parts += [{"position": [0, 0, side * (half_length + 0.5)], "shape": lid} for side in (-1, 1)]
    shell = {"kind": "kinematic", "angular_velocity": [0, 0, 0.5], "shape": {"type": "compound", "children": parts}}
    region = {"min": [-5.3, -5.3, -half_length], "max": [5.3, 5.3, half_length]}
    hulls = {"count": 2000, "region": region, "shapes": ["hull"]}
    return {"steps": 400, "sleep": False, "bodies": [shell], "scatter": [hulls]}


def ragdoll(name: str, origin: Vector) -> tuple[list[Json], list[Json]]:
    """Eleven capsules in a T-pose, with limited hinges at waist, elbows and knees and ball joints elsewhere."""
    bodies: list[Json] = []
    joints: list[Json] = []

    def at(x: float, y: float) -> list[float]:
        return [origin[0] + x, origin[1] + y, origin[2]]

    def limb(part: str, centre: list[float], radius: float, half_height: float, level: bool = False) -> None:
        shape = {"type": "capsule", "radius": radius, "half_height": half_height}
        rotation = about_z(math.pi / 2 if level else 0)
        bodies.append({"name": f"{name}/{part}", "position": centre, "rotation": rotation, "shape": shape})

    def join(a: str, b: str, anchor: list[float], axis: Vector | None = None, high: float = 0) -> None:
        kind = {"type": "hinge", "axis": axis, "limits": [-0.1, high]} if axis else {"type": "ball"}
        joints.append({"a": f"{name}/{a}", "b": f"{name}/{b}", "anchor": anchor, **kind})

    limb("hips", at(0, 1.0), 0.12, 0.06, level=True)
    limb("chest", at(0, 1.32), 0.14, 0.08)
    limb("head", at(0, 1.68), 0.1, 0.03)
    join("hips", "chest", at(0, 1.12), (1, 0, 0), 0.9)
    join("chest", "head", at(0, 1.55))
    for side, sign in (("left", 1), ("right", -1)):
        limb(f"{side} arm", at(sign * 0.32, 1.45), 0.06, 0.1, level=True)
        limb(f"{side} forearm", at(sign * 0.64, 1.45), 0.05, 0.11, level=True)
        limb(f"{side} thigh", at(sign * 0.11, 0.68), 0.08, 0.13)
        limb(f"{side} shin", at(sign * 0.11, 0.24), 0.06, 0.16)
        join("chest", f"{side} arm", at(sign * 0.17, 1.45))
        join(f"{side} arm", f"{side} forearm", at(sign * 0.48, 1.45), (0, -sign, 0), 2.4)
        join("hips", f"{side} thigh", at(sign * 0.11, 0.9))
        join(f"{side} thigh", f"{side} shin", at(sign * 0.11, 0.46), (1, 0, 0), 2.4)
    return bodies, joints


def ragdolls() -> Json:
    """200 ragdolls that fall into a pit."""
    draw = random.Random(1)
    bodies, joints = [floor(), *walls(4)], []
    for index in range(200):
        column, row, layer = index % 4, index // 4 % 10, index // 40
        x, z = (column - 1.5) * 1.9, (row - 4.5) * 0.7
        origin = (x + draw.uniform(-0.1, 0.1), 0.2 + 2 * layer, z + draw.uniform(-0.15, 0.15))
        limbs, links = ragdoll(f"doll{index}", origin)
        bodies += limbs
        joints += links
    return {"steps": 300, "sleep": False, "bodies": bodies, "joints": joints}


def net() -> Json:
    """50 by 50 balls, joined to their neighbours, that start level and hang from two opposite edges."""
    side, spacing = 50, 0.5
    bodies, joints = [], []
    for row in range(side):
        for column in range(side):
            name, x, z = f"{row}/{column}", column * spacing, row * spacing
            kind = "static" if row in (0, side - 1) else "dynamic"
            bodies.append(
                {"name": name, "kind": kind, "position": [x, 0, z], "shape": {"type": "sphere", "radius": 0.2}}
            )
            if row > 0:
                joints.append(
                    {"type": "ball", "a": f"{row - 1}/{column}", "b": name, "anchor": [x, 0, z - spacing / 2]}
                )
            if column > 0 and kind == "dynamic":
                joints.append(
                    {"type": "ball", "a": f"{row}/{column - 1}", "b": name, "anchor": [x - spacing / 2, 0, z]}
                )
    return {"steps": 300, "sleep": False, "bodies": bodies, "joints": joints}


def rays() -> Json:
    """100,000 rays a step, from random points in a real level."""
    draw = random.Random(1)

    def ray() -> Json:
        origin = [draw.uniform(-20, 20), draw.uniform(-5, 10), draw.uniform(-20, 20)]
        return {"origin": origin, "direction": [draw.gauss(0, 1) for _ in range(3)], "length": 100}

    level = {"kind": "static", "shape": {"type": "mesh", "file": str(LEVEL)}}
    return {"steps": 20, "bodies": [level], "rays": [ray() for _ in range(100_000)]}


def with_hulls_for(types: set[str], scene: Json) -> Json:
    """Replaces the cylinders or cones of an expanded scene with hulls that lie inside them."""

    def ring(radius: float, y: float) -> list[Vector]:
        angles = (math.tau * side / ROUND_SIDES for side in range(ROUND_SIDES))
        return [(radius * math.cos(angle), y, radius * math.sin(angle)) for angle in angles]

    def replace(holder: Json) -> None:
        shape = holder["shape"]
        if shape["type"] in types:
            radius, half = shape["radius"], shape["half_height"]
            top = ring(radius, half) if shape["type"] == "cylinder" else [(0, half, 0)]
            holder["shape"] = {"type": "hull", "points": ring(radius, -half) + top}
        for child in shape.get("children", []):
            replace(child)

    for body in scene["bodies"]:
        replace(body)
    return scene


# A scene is either the name of a built-in one or a function that writes it.
SCENES: dict[str, str | Callable[[], Json]] = {
    "pyramid_1k": "pyramid",
    "pile_1k": "pile",
    "pyramid_5k": lambda: pyramid(100, 200),
    "terrain_1k": lambda: terrain(1000, 600),
    "terrain_10k": lambda: terrain(10_000, 180),
    "drum": drum,
    "ragdolls": ragdolls,
    "net": net,
    "rays": rays,
    "soak": "soak",
}
# Where the distance that bodies move is a fault.
STACKS = {"pyramid_1k", "pyramid_5k"}
