"""The benchmark scenes, by name."""

import math
from collections.abc import Callable

from . import heaps, jointed, levels, soft, vehicles
from .levels import LEVEL
from .parts import Json, Vector

__all__ = ["LEVEL", "SCENES", "STACKS", "Json", "with_hulls_for"]

# The sides of a hull that stands in for a cylinder or cone.
ROUND_SIDES = 12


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
    "pyramid_5k": lambda: heaps.pyramid(100, 200),
    "terrain_1k": lambda: heaps.terrain(1000, 600),
    "terrain_10k": lambda: heaps.terrain(10_000, 180),
    "terrain_1k_grid": lambda: heaps.terrain(1000, 600) | {"settings": {"broad_phase": "grid"}},
    "drum": heaps.drum,
    "tumbler": heaps.tumbler,
    "primitives": heaps.primitives,
    "mixed_masses": heaps.mixed_masses,
    "removals": heaps.removals,
    "rocks": heaps.rocks,
    "barrels": heaps.barrels,
    "planks": heaps.planks,
    "pallets": heaps.pallets,
    "ricochets": lambda: heaps.ricochets(bullet=False),
    "bullets": lambda: heaps.ricochets(bullet=True),
    "voxels": heaps.voxels,
    "hoops": heaps.hoops,
    "ships": heaps.ships,
    "one_box": heaps.one_box,
    "ragdolls": jointed.ragdolls,
    "net": jointed.net,
    "trampoline": jointed.trampoline,
    "long_chains": lambda: jointed.chains(48, 42),
    "short_chains": lambda: jointed.chains(220, 9),
    "cut_chains": jointed.cut_chains,
    "pendulum": lambda: jointed.chains(1, 2, steps=20_000),
    "mobiles": jointed.mobiles,
    "ropes": jointed.ropes,
    "bridges": jointed.bridges,
    "cars": jointed.cars,
    "welded_walls": jointed.welded_walls,
    "fine_mesh": lambda: levels.on_mesh(width=42, side=17, spacing=1.9, radius=0.6, steps=150),
    "coarse_mesh": lambda: levels.on_mesh(width=320, side=32, spacing=7, radius=0.4, steps=240),
    "containers": levels.containers,
    "shots": levels.shots,
    "wrecks": levels.wrecks,
    "tiles": levels.tiles,
    "sleepers": levels.sleepers,
    "walkers": levels.walkers,
    "vehicles_225": lambda: vehicles.on_terrain(225),
    "vehicles_2k": lambda: vehicles.on_terrain(2000),
    "cloth_100": lambda: soft.cloth(100),
    "cloth_316": lambda: soft.cloth(316),
    "balloons_121": lambda: soft.balloons(121),
    "balloons_1210": lambda: soft.balloons(1210),
    "jellies_100": lambda: soft.jellies(100),
    "jellies_1000": lambda: soft.jellies(1000),
    "rays": levels.rays,
    "soak": "soak",
}
# Where the distance that bodies move is a fault.
STACKS = {"pyramid_1k", "pyramid_5k"}
