import doctest
import json
import os
import pickle
import re
import signal
import subprocess
import threading
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import sinew
from conftest import DATA, ROOT, SINEW, report

BALL = {"name": "ball", "position": [0, 5, 0], "mass": 2, "shape": {"type": "sphere", "radius": 0.5}}


def test_thousand_has_the_command_lines_hash() -> None:
    world = sinew.World("thousand")
    world.step(world.scene.steps)
    assert world.hash == report("run", "thousand")["hash"]
    assert (world.body_states().shape, world.joint_poses().shape) == ((1002, 13), (100, 22, 7))


def test_any_registered_component_is_read_and_written_by_name() -> None:
    world = sinew.World(sinew.Scene({"gravity": np.zeros(3), "bodies": [BALL]}))
    push = {"force": [4, 0, 0], "torque": [0, 0, 0]}
    world.set_component("ball", "sinew/force", push)
    world.step(30)
    assert world.components("ball") == {"sinew/force": push}
    world.set_component("ball", "sinew/force", None)
    world.step(30)
    assert (world.components("ball"), world.body_states()[0, 7]) == ({}, pytest.approx(1, abs=1e-4))
    with pytest.raises(sinew.SinewError, match="torque"):
        world.set_component("ball", "sinew/force", {"force": [4, 0, 0]})
    with pytest.raises(sinew.SinewError, match="not registered"):
        world.set_component("ball", "thrust", push)


def test_states_are_written_queried_and_restored() -> None:
    world = sinew.World(sinew.Scene({"gravity": np.zeros(3), "bodies": [BALL]}))
    saved, before = pickle.loads(pickle.dumps(world.snapshot())), world.hash
    states = world.body_states()
    states[0, :3], states[0, 7] = [0, 2, 0], 1
    world.set_body_states(states)
    world.act("ball", impulse=[2, 0, 0])
    world.step(30)
    np.testing.assert_allclose(world.body_states()[0, :3], [1, 2, 0], atol=1e-4)
    hit = world.cast_ray([1, 9, 0], [0, -1, 0])
    assert hit and (hit.name, hit.body, hit.distance) == ("ball", 0, pytest.approx(6.5, abs=1e-3))
    np.testing.assert_allclose(world.cast_rays([[1, 9, 0], [5, 9, 0]], [[0, -1, 0]] * 2), [6.5, np.inf], atol=1e-3)
    assert [len(world.overlap_sphere([1, 3, 0], radius)) for radius in (0.4, 0.6)] == [0, 1]
    assert world.overlap_sphere([1, 3, 0], 0.6)[0].distance == pytest.approx(-0.1, abs=1e-3)
    world.act("ball", remove=True)
    assert np.isnan(world.body_states()).all()
    world.restore(saved)
    assert world.hash == before


@pytest.mark.parametrize("additive", [False, True])
def test_a_written_pose_moves_joints_and_vertices(additive: bool) -> None:
    world = sinew.World(sinew.Scene({"characters": [{"name": "hero"}]}))
    names, pose = world.joint_names("hero"), world.local_pose("hero", rest=True)
    assert world.vertices("hero")[:, 1].max() == pytest.approx(1.8, abs=0.03)
    pose[names.index("left_upper_arm"), 3:] = [0, 0, 0.5**0.5, 0.5**0.5]
    world.set_local_pose("hero", pose, additive=additive)
    world.step()
    np.testing.assert_allclose(world.joint_poses()[0, names.index("left_hand"), :3], [0.19, 1.98, 0], atol=1e-4)
    assert world.vertices("hero")[:, 1].max() > 2
    assert world.triangles("hero").max() == len(world.vertices("hero")) - 1


def test_errors_carry_the_engines_message() -> None:
    with pytest.raises(sinew.SinewError, match="did you mean `gravity`"):
        sinew.Scene({"gravty": [0, 0, 0]})
    world = sinew.World(sinew.Scene({"bodies": [BALL]}))
    with pytest.raises(sinew.SinewError, match=r"shape must be \[1, 13\]"):
        world.set_body_states(np.zeros((2, 13)))
    with pytest.raises(sinew.SinewError, match="row 0 must be finite"):
        world.set_body_states(np.full((1, 13), np.nan))
    with pytest.raises(sinew.SinewError, match="did you mean `ball`"):
        world.act("bal", remove=True)
    with pytest.raises(sinew.SinewError, match="`impuls` in `action`"):
        world.act("ball", impuls=[0, 1, 0])


def test_a_snapshot_resumes_the_command_and_fits_no_other_scene(tmp_path: Path) -> None:
    scene, saved = tmp_path / "ball.json", tmp_path / "saved"
    scene.write_text(json.dumps({"bodies": [BALL]}))
    world = sinew.World(scene)
    world.step(3)
    saved.write_bytes(bytes(world.snapshot()))
    world.step(2)
    assert report("run", scene, "--resume", saved, "--steps", 2)["hash"] == world.hash
    with pytest.raises(sinew.SinewError, match="another scene"):
        sinew.World(sinew.Scene({"bodies": [{**BALL, "mass": 3}]})).restore(world.snapshot())


def test_a_recording_spares_the_scenes_files(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    model = tmp_path / "body.glb"
    subprocess.run([*SINEW, "body", "--out", model], check=True)
    before = model.read_bytes()
    monkeypatch.chdir(tmp_path)
    world = sinew.World(sinew.Scene({"characters": [{"file": "body.glb"}]}))
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(sinew.SinewError, match="replace an input"):
        sinew.record(world, 5, model)
    assert model.read_bytes() == before


def test_ctrl_c_stops_a_sweep_in_the_middle_of_a_run(tmp_path: Path) -> None:
    out = tmp_path / "runs.jsonl"
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        sinew.sweep("pile", out, grid={"scatter.0.count": [2]}, steps=10**9)
    assert out.read_text() == ""


@pytest.mark.parametrize("values", ["walk", {"clip": "walk"}, 3])
def test_a_grid_takes_only_lists(tmp_path: Path, values: Any) -> None:  # noqa: ANN401
    with pytest.raises(sinew.SinewError, match="must be a list of values"):
        sinew.sweep("crowd", tmp_path / "runs.csv", grid={"crowds.0.clip": values})


@pytest.mark.parametrize("is_batch", [False, True])
def test_another_thread_runs_and_ctrl_c_stops_a_long_call(is_batch: bool) -> None:
    stepped = sinew.Batch(["pyramid"] * 2) if is_batch else sinew.World("pyramid")
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        stepped.step(10**12)


def test_a_batch_is_its_worlds_stepped_alone() -> None:
    scenes = [sinew.Scene.load("pile", seed=seed, values={"scatter.0.count": 10}) for seed in range(5)]
    batch = sinew.Batch(scenes, threads=2)
    batch.step(100)
    for scene, member in zip(scenes, batch.worlds, strict=True):
        alone = sinew.World(scene)
        alone.step(100)
        assert alone.hash == member.hash
    assert (len({world.hash for world in batch.worlds}), batch.body_states().shape) == (5, (5, 12, 13))


def test_a_car_is_driven_and_its_wheels_bear_its_weight() -> None:
    floor = {"name": "road", "kind": "static", "shape": {"type": "box", "half_extents": [99, 0.5, 99]}}
    car = {"name": "car", "position": [0, 1.3, 0], "mass": 1000, "shape": {"type": "box", "half_extents": [1, 0.4, 2]}}
    world = sinew.World(sinew.Scene({"bodies": [floor, car], "vehicles": [{"body": "car"}]}))
    world.act("car", drive={"throttle": 0.3})
    world.step(180)
    state = world.vehicle("car")
    assert state["speed"] == pytest.approx(world.body_states()[-1, 9], abs=0.01) and state["speed"] > 2
    assert sum(wheel["load"] for wheel in state["wheels"]) == pytest.approx(9810, rel=0.02)
    assert [wheel["ground"]["name"] for wheel in state["wheels"]] == ["road"] * 4


def test_a_rope_is_paid_out_and_a_jelly_has_its_volume() -> None:
    top = {"min": [-0.01] * 3, "max": [0.01] * 3}
    rope = {"name": "rope", "type": "rope", "points": [[0, 0, 0], [0, -2, 0]], "pins": [top]}
    cube = {"type": "box", "half_extents": [0.2] * 3}
    jelly = {"name": "jelly", "type": "solid", "position": [5, 0, 0], "shape": cube}
    world = sinew.World(sinew.Scene({"soft_bodies": [rope, jelly]}))
    world.act("rope", reel=0.5)
    world.step(120)
    assert world.soft_body("rope")["length"] == pytest.approx(3, rel=1e-3)
    assert world.soft_body("rope")["vertices"][-1, 1] == pytest.approx(-3, rel=0.01)
    state = world.soft_body("jelly")
    corners = state["vertices"][state["triangles"]] - state["centre"]
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(0.064, rel=1e-3)


def test_a_recording_is_a_page_for_notebooks(tmp_path: Path) -> None:
    world = sinew.World(sinew.Scene({"bodies": [BALL]}))
    shown = sinew.record(world, 10, before_step=lambda: world.act("ball", velocity=[1, 0, 0]))._repr_html_()
    assert shown and shown.startswith("<iframe") and "&lt;script" in shown
    assert world.body_states()[0, 0] == pytest.approx(10 / 60, abs=1e-4)
    sinew.record(world, 10, tmp_path / "ball.glb")
    assert (tmp_path / "ball.glb").read_bytes()[:4] == b"glTF"


def test_retargeting_writes_what_the_command_does(tmp_path: Path) -> None:
    motion, knight = DATA / "bvh/cmu_02_01_walk.bvh", DATA / "gltf/Knight.glb"
    sinew.retarget(motion, knight, tmp_path / "python.glb")
    report("retarget", motion, "--to", knight, "--out", tmp_path / "command.glb")
    assert (tmp_path / "python.glb").read_bytes() == (tmp_path / "command.glb").read_bytes()


def test_the_manuals_snippets_run(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    snippets = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), flags=re.DOTALL)
    exec("\n".join(snippets), {})
    assert snippets and doctest.testmod(sinew).failed == 0
