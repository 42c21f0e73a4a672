"""Trains several seeds of a policy side by side, as Ray tasks."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from sinew import _native, _ray
from sinew._values import PathLike

# A file's name without its suffix, and its bytes as binary glTF.
Packed = tuple[str, bytes]


def _on_worker(model: Packed | None, motions: list[Packed], flags: list[str]) -> tuple[bytes, str]:
    """Runs `sinew train`, and gives the policy and the report."""
    with tempfile.TemporaryDirectory() as root:

        def unpack(file: Packed) -> str:
            path = Path(tempfile.mkdtemp(dir=root), f"{file[0]}.glb")
            path.write_bytes(file[1])
            return str(path)

        out = Path(root, "policy.safetensors")
        files = [*([unpack(model)] if model else []), *(f"--motions={unpack(motion)}" for motion in motions)]
        command = [sys.executable, "-m", "sinew", "train", *files, *flags, "--json", "--out", str(out)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr.strip().rpartition("\n")[2])
        return out.read_bytes(), done.stdout


def train(
    folder: PathLike,
    model: PathLike | None = None,
    *,
    motions: Iterable[PathLike] = (),
    seeds: int | Sequence[int] = 4,
    minutes: float = 10,
    threads: int = 1,
    trials: int = 200,
    ray: str = "local",
) -> dict[Path, dict[str, Any]]:
    """Runs `sinew train` for each seed on a Ray cluster, with `threads` CPUs each, and writes `seed-N.safetensors`.

    It gives each file with what the command printed as JSON. The workers need no copy of the model or the motions.
    """

    def pack(file: PathLike) -> Packed:
        return Path(file).stem, _native.as_glb(file)

    inputs, results, errors = (None if model is None else pack(model), [pack(file) for file in motions]), {}, []
    Path(folder).mkdir(parents=True, exist_ok=True)
    flags = [f"--minutes={minutes}", f"--threads={threads}", f"--trials={trials}"]
    with _ray.connected(ray) as cluster:
        most = max(node["Resources"].get("CPU", 0) for node in cluster.nodes())
        if not 1 <= threads <= most:
            raise _native.SinewError(f"`threads` must be from 1 to {most:.0f}, the CPUs of the largest node")
        task, shared = cluster.remote(num_cpus=threads)(_on_worker), [cluster.put(part) for part in inputs]
        chosen = range(seeds) if isinstance(seeds, int) else seeds
        waiting = {task.remote(*shared, [*flags, f"--seed={seed}"]): seed for seed in chosen}
        while waiting:
            (finished,), _ = cluster.wait(list(waiting))
            out = Path(folder, f"seed-{waiting.pop(finished)}.safetensors")
            try:
                policy, report = cluster.get(finished)
            except cluster.exceptions.RayError as error:
                errors.append(error)
                continue
            draft = out.with_suffix(".part")
            draft.write_bytes(policy)
            os.replace(draft, out)
            results[out] = json.loads(report)
    if errors:
        raise _native.SinewError(f"{len(errors)} seeds failed, and {len(results)} were written: {errors[0]}")
    return dict(sorted(results.items()))
