"""Ray, which these tests start only where there is no network but loopback."""

import json
import os
import shutil
import signal
import socket
import threading
import time
from pathlib import Path

import pytest
import sinew
from conftest import DATA, report
from sinew import _ray

LIBRARY = "AnimationLibrary_Godot_Standard"
SCENE = f"""steps = 900
bodies = [{{ kind = "static", shape = {{ type = "box", half_extents = [50, 0.5, 50] }} }}]
scatter = [{{ count = 60, region = {{ min = [-4, 1, -4], max = [4, 4, 4] }} }}]
characters = [{{ file = "../models/{LIBRARY}.gltf", clip = "Walk_Loop" }}]
"""


@pytest.fixture(autouse=True)
def only_loopback() -> None:
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these with `.ci/slow ray`"


def hashes(path: Path) -> list[tuple[str, str]]:
    return sorted((row["id"], row["hash"]) for row in map(json.loads, path.read_text().splitlines()))


def test_two_nodes_give_every_row_once_though_a_worker_is_lost(tmp_path: Path) -> None:
    project = tmp_path / "project"
    scene, spread = project / "scenes/scene.toml", tmp_path / "ray.jsonl"
    for folder in ("scenes", "models"):
        (project / folder).mkdir(parents=True)
    for suffix in (".gltf", ".bin"):
        shutil.copy(DATA / "gltf" / (LIBRARY + suffix), project / "models")
    scene.write_text(SCENE)
    grid = {"gravity": [[0, -9.81, 0], [0, -3, 0]]}
    sinew.sweep(scene, tmp_path / "local.jsonl", seeds=8, grid=grid)

    with _ray.guarded():
        import psutil
        import ray
        from ray.cluster_utils import Cluster

        cluster, ended = Cluster(), []

        def end_a_busy_worker() -> None:
            while not (spread.exists() and spread.stat().st_size):
                time.sleep(0.01)
            # From here on, a worker has nothing but what was shipped to it.
            shutil.rmtree(project)
            raylet = psutil.Process(second.all_processes["raylet"][0].process.pid)
            while not ended:
                for worker in raylet.children(recursive=True):
                    if "run_on_worker" in " ".join(worker.cmdline()):
                        os.kill(worker.pid, signal.SIGKILL)
                        ended.append(len(spread.read_text().splitlines()))
                        break
                time.sleep(0.01)

        try:
            cluster.add_node(node_ip_address="127.0.0.1", include_dashboard=False, num_cpus=1)
            second = cluster.add_node(node_ip_address="127.0.0.1", num_cpus=1)
            threading.Thread(target=end_a_busy_worker, daemon=True).start()
            sinew.sweep(scene, spread, seeds=8, grid=grid, ray=cluster.address)
        finally:
            ray.shutdown()
            cluster.shutdown()
    assert len(ended) == 1 and ended[0] < 16
    assert hashes(spread) == hashes(tmp_path / "local.jsonl")
    assert len({hash for _, hash in hashes(spread)}) == 16


def test_the_command_resumes_a_local_sweep_on_a_ray_of_its_own(tmp_path: Path) -> None:
    sweep = ["sweep", "pile", "--steps", 5, "--set", "scatter.0.count=5", "--out", tmp_path / "runs.csv"]
    report(*sweep, "--seeds", 2)
    result = report(*sweep, "--seeds", 4, "--ray", "local")
    assert (result["runs"], result["resumed"]) == (4, 2)


def test_seeds_train_side_by_side(tmp_path: Path) -> None:
    model, motion = DATA / "gltf" / f"{LIBRARY}.gltf", DATA / "bvh" / "cmu_02_01_walk.bvh"
    results = sinew.train(tmp_path, model, motions=[motion], seeds=2, minutes=0.5, trials=0)
    assert list(results) == [tmp_path / "seed-0.safetensors", tmp_path / "seed-1.safetensors"]
    assert all(result["finished"] and motion.stem in result["clips"] for result in results.values())
    assert len({path.read_bytes() for path in results}) == 2
    sinew.World(sinew.Scene({"characters": [{"file": model, "ragdoll": "balanced", "policy": next(iter(results))}]}))
