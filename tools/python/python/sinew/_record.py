"""Recordings, which a notebook shows inline."""

import html
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from sinew._native import World
from sinew._values import PathLike


@dataclass(frozen=True)
class Replay:
    """A recording. As the last value of a notebook's cell, it shows the viewer."""

    path: Path | None
    """Its file, if it was given one."""
    page: str | None = field(repr=False)
    """The viewer as one HTML page, unless the recording is glTF."""

    def _repr_html_(self) -> str | None:
        if self.page is None:
            return None
        style = "width:100%;height:540px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.page)}"></iframe>'


def record(
    world: World,
    steps: int | None = None,
    path: PathLike | None = None,
    *,
    before_step: Callable[[], object] | None = None,
) -> Replay:
    """Steps a world, by default for its scene's length, and records it.

    `path` ends in `.html` for the viewer or in `.glb` for glTF animation. `before_step` may steer the world.
    """
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "replay.html") if path is None else Path(path)
        world._record(file, world.scene.steps if steps is None else steps, before_step)
        page = None if file.suffix.lower() == ".glb" else file.read_text(encoding="utf-8")
    return Replay(None if path is None else file, page)
