"""Rigid-body physics and character animation as one deterministic simulation.

>>> import sinew
>>> world = sinew.World(sinew.Scene({"bodies": [{"shape": {"type": "sphere", "radius": 1}}]}))
>>> world.step(60)
>>> round(float(world.body_states()[0, 8]), 2)
-9.81

The modules `gym`, `capture`, `text` and `speech` each need the extra of their name.
"""

from importlib.metadata import version

from sinew._native import Batch, Hit, Scene, SinewError, Snapshot, Tracker, World, retarget
from sinew._record import Replay, record
from sinew._sweep import SweepResult, sweep
from sinew._train import train

__version__ = version("sinew-engine")
__all__ = [
    "Batch",
    "Hit",
    "Replay",
    "Scene",
    "SinewError",
    "Snapshot",
    "SweepResult",
    "Tracker",
    "World",
    "record",
    "retarget",
    "sweep",
    "train",
]
