"""Scenes of joints."""

import math
from dataclasses import dataclass, field
from random import Random

from .parts import (
    ALONG_X,
    ALONG_Y,
    ALONG_Z,
    Json,
    Vector,
    about,
    awake,
    box,
    capsule,
    floor,
    grid,
    ground_field,
    placed,
    sphere,
    walls,
)


@dataclass
class Assembly:
    """Bodies and joints, named as they are added."""

    bodies: list[Json] = field(default_factory=list)
    joints: list[Json] = field(default_factory=list)

    def add(self, shape: Json, position: Vector, **keys: object) -> str:
        name = f"body{len(self.bodies)}"
        self.bodies.append(placed(shape, position, name=name, **keys))
        return name

    def join(self, kind: str, a: str | None, b: str, anchor: Vector, **keys: object) -> None:
        """`None` is the world."""
        joint = {"name": f"joint{len(self.joints)}", "type": kind, "b": b, "anchor": anchor, **keys}
        self.joints.append(joint | ({"a": a} if a else {}))

    def scene(self, steps: int = 240) -> Json:
        return awake(steps, self.bodies, joints=self.joints)


def ragdoll(name: str, origin: Vector) -> tuple[list[Json], list[Json]]:
    """Eleven capsules in a T-pose, with limited hinges at waist, elbows and knees and ball joints elsewhere."""
    bodies: list[Json] = []
    joints: list[Json] = []

    def at(x: float, y: float) -> list[float]:
        return [origin[0] + x, origin[1] + y, origin[2]]

    def limb(part: str, centre: list[float], radius: float, half_height: float, level: bool = False) -> None:
        shape = {"type": "capsule", "radius": radius, "half_height": half_height}
        rotation = about(ALONG_Z, math.pi / 2 if level else 0)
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
    draw = Random(1)
    bodies, joints = [floor(), *walls(4)], []
    for index in range(200):
        column, row, layer = index % 4, index // 4 % 10, index // 40
        x, z = (column - 1.5) * 1.9, (row - 4.5) * 0.7
        origin = (x + draw.uniform(-0.1, 0.1), 0.2 + 2 * layer, z + draw.uniform(-0.15, 0.15))
        limbs, links = ragdoll(f"doll{index}", origin)
        bodies += limbs
        joints += links
    return {"steps": 300, "sleep": False, "bodies": bodies, "joints": joints}


def net(side: int = 50) -> Json:
    """A square of balls, joined to their neighbours, that start level and hang from two opposite edges."""
    spacing = 0.5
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


def trampoline() -> Json:
    """A net of 38 by 38 knots, pinned all round, on which 20 balls fall."""
    draw, made, side, gap = Random(1), Assembly(), 38, 0.32
    knots: list[str] = []
    for index, (x, y, z) in enumerate(grid((side, 1, side), gap, 0)):
        row, column = divmod(index, side)
        knots.append(made.add(sphere(0.13), (x, y, z), mass=1.2))
        if column > 0:
            made.join("ball", knots[index - 1], knots[index], (x - gap / 2, y, z))
        if row > 0:
            made.join("ball", knots[index - side], knots[index], (x, y, z - gap / 2))
        if min(row, column) == 0 or max(row, column) == side - 1:
            made.join("ball", None, knots[index], (x, y, z))
    for index in range(20):
        made.add(sphere(0.45), (draw.uniform(-4, 4), 1 + index, draw.uniform(-4, 4)), mass=12)
    return made.scene()


def chains(count: int, links: int, steps: int = 240) -> Json:
    """Strings of beads that swing down from level. Each starts at a slope of its own, so no two move alike."""
    draw, made, pitch = Random(1), Assembly(), 0.45
    for chain in range(count):
        slope, above = draw.uniform(-0.05, 0.05), None
        for link in range(links):
            top, middle = ((pitch * along, pitch * along * slope, 0.8 * chain) for along in (link, link + 0.5))
            bead = made.add(sphere(0.18), middle)
            made.join("ball", above, bead, top)
            above = bead
    return made.scene(steps)


def cut_chains() -> Json:
    """One joint goes in every step."""
    scene = chains(350, 6)
    cuts = enumerate(Random(2).sample(scene["joints"], scene["steps"]), start=1)
    return scene | {"actions": [{"step": step, "target": joint["name"], "remove": True} for step, joint in cuts]}


def mobiles() -> Json:
    """30 binary trees of 63 rods on ball joints, which hang from their roots and are set swinging."""
    draw, made = Random(1), Assembly()

    def hang(above: str | None, hook: Vector, levels: int) -> None:
        (x, y, z), reach = hook, 0.1 * 2**levels
        velocity = (0, 0, draw.uniform(-1, 1))
        rod = made.add(box(reach, 0.03, 0.03), (x, y - 0.3, z), mass=1, velocity=velocity)
        made.join("ball", above, rod, hook)
        for side in (-1, 1) if levels > 1 else ():
            hang(rod, (x + side * reach, y - 0.3, z), levels - 1)

    for tree in range(30):
        hang(None, (0, 0, 5 * tree), 6)
    return made.scene()


def ropes() -> Json:
    """36 loose ropes of 32 thin capsules, which fall across each other."""
    draw, made, links, pitch = Random(1), Assembly([floor()]), 32, 0.18
    for rope in range(36):
        bearing, x, z, last = draw.uniform(0, math.tau), draw.gauss(0, 1.5), draw.gauss(0, 1.5), None
        east, south = math.sin(bearing), math.cos(bearing)
        for link in range(links):
            reaches = (pitch * (along - links / 2) for along in (link, link + 0.5))
            end, middle = ((x + east * reach, 0.2 + 0.12 * rope, z + south * reach) for reach in reaches)
            piece = made.add(capsule(0.035, 0.055), middle, rotation=about((south, 0, -east), math.pi / 2))
            if last:
                made.join("ball", last, piece, end)
            last = piece
    return made.scene()


def bridges() -> Json:
    """32 slack bridges of 28 hinged planks, on each of which four crates fall."""
    draw, made, count, pitch, sag = Random(1), Assembly(), 28, 0.55, 1.4
    heights = [4 * sag * (pin / count) * (pin / count - 1) for pin in range(count + 1)]
    for z in range(0, 32 * 3, 3):
        last = None
        for index in range(count):
            rise = heights[index + 1] - heights[index]
            middle, rotation = (
                (pitch * (index + 0.5), heights[index] + rise / 2, z),
                about(ALONG_Z, math.atan2(rise, pitch)),
            )
            plank = made.add(box(0.25, 0.05, 0.9), middle, rotation=rotation, mass=18)
            made.join("hinge", last, plank, (pitch * index, heights[index], z), axis=ALONG_Z)
            last = plank
        made.join("hinge", None, plank, (pitch * count, 0, z), axis=ALONG_Z)
        for crate in range(4):
            made.add(box(0.32, 0.32, 0.32), (3.5 + 2.5 * crate + draw.random(), 0.4, z), mass=45)
    return made.scene()


def cars() -> Json:
    """100 cars on hills. A wheel is on a driven hinge, on a hub that a slider's motor presses down."""
    draw, made = Random(1), Assembly([ground_field(160, 160)])
    tyre = {"type": "cylinder", "radius": 0.36, "half_height": 0.13}
    strut = {"axis": ALONG_Y, "limits": [-0.12, 0.12], "motor": {"speed": -0.6, "max_force": 4000}}
    for x, y, z in grid((10, 1, 10), 8, 1.8):
        chassis = made.add(box(0.75, 0.22, 2), (x, y, z), mass=1100)
        drive = {"speed": draw.uniform(11, 15), "max_force": 650}
        for across, _, along in grid((2, 1, 2), 2, 0):
            axle = (x + across, y - 0.35, z + 1.4 * along)
            hub = made.add(sphere(0.09), axle, mass=18)
            wheel = made.add(tyre, axle, rotation=about(ALONG_Z, math.pi / 2), mass=22, friction=1)
            made.join("slider", chassis, hub, axle, **strut)
            made.join("hinge", hub, wheel, axle, axis=ALONG_X, motor=drive)
    return made.scene()


def welded_walls() -> Json:
    """Ten walls of 12 by 8 bricks, each welded to its neighbours. A ball knocks every wall over."""
    draw, made, columns, rows, pitch = Random(1), Assembly([floor()]), 12, 8, 0.5
    for z in range(-45, 45, 9):
        bricks: list[str] = []
        for index, (x, y, _) in enumerate(grid((columns, rows, 1), pitch, 0.245)):
            bricks.append(made.add(box(0.245, 0.245, 0.2), (x, y, z)))
            if index % columns > 0:
                made.join("fixed", bricks[index - 1], bricks[index], (x - pitch / 2, y, z))
            if index >= columns:
                made.join("fixed", bricks[index - columns], bricks[index], (x, y - pitch / 2, z))
        made.add(sphere(0.55), (draw.uniform(-2, 2), 3.4, z - 1.5), velocity=(0, 0, 9))
    return made.scene()
