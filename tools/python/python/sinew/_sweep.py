"""One scene over seeds and a grid of values, here or on Ray."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from sinew import _ray
from sinew._native import Ledger, SinewError
from sinew._values import PathLike, to_json


@dataclass(frozen=True)
class SweepResult:
    """What a sweep's file holds."""

    out: Path
    runs: int
    resumed: int
    """The runs that the file had already."""
    failed: list[str]
    """The command that replays each failing run."""


def sweep(
    scene: PathLike,
    out: PathLike,
    *,
    seeds: int | Iterable[int] = 1,
    grid: Mapping[str, Iterable[object]] | None = None,
    steps: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
) -> SweepResult:
    """Does what `sinew sweep` does: writes one row a run to a `.csv` or `.jsonl` file, and resumes one that exists.

    `grid` maps paths such as `bodies.ball.restitution` to their values. `ray` is `"local"` or a cluster's address;
    if this process has joined a cluster already, that one is used.
    """
    listed = list(range(seeds) if isinstance(seeds, int) else seeds)
    axes = [(path, _axis(path, values)) for path, values in (grid or {}).items()]
    return complete(Ledger(scene, out, listed, axes, steps), threads, ray)


def _axis(path: str, values: Iterable[object]) -> list[str]:
    # Text and mappings iterate too, but over their letters and keys.
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise SinewError(f"the grid's `{path}` must be a list of values, such as [{values!r}]")
    return [to_json(value) for value in values]


def complete(ledger: Ledger, threads: int | None, ray: str | None) -> SweepResult:
    """Makes the runs that a ledger lacks, and closes it."""
    with closing(ledger), tqdm(total=len(ledger.pending()), unit="run", leave=False, disable=None) as bar:
        resumed = ledger.done()
        if ray is None:
            ledger.run(threads, bar.update)
        elif ledger.pending():
            _ray.run(ledger, ray, bar.update)
        return SweepResult(ledger.out, ledger.done(), resumed, ledger.failed())
