from pathlib import Path

import gymnasium
import numpy as np
import pytest
import sinew
from gymnasium.utils.env_checker import check_env
from sinew.gym import CharacterVectorEnv, LocomotionVectorEnv, Task


def test_gymnasiums_checker_passes() -> None:
    check_env(gymnasium.make("sinew/Balance-v0").unwrapped)
    check_env(gymnasium.make("sinew/Locomotion-v0").unwrapped)


def test_a_hard_shove_ends_the_episode_and_the_next_step_starts_again() -> None:
    env = gymnasium.make_vec("sinew/Balance-v0", 1, task=Task(shove=200))
    first, _ = env.reset(seed=0)
    still = np.zeros((1, 21), dtype=np.float32)
    assert any(env.step(still)[2][0] for _ in range(100))
    again, reward, terminated, _, _ = env.step(still)
    assert (again == first).all() and reward[0] == 0 and not terminated[0]


def test_a_policy_sets_graph_parameters() -> None:
    gaits = [{"clip": "walk", "at": 0}, {"clip": "run", "at": 1}]
    scene = sinew.Scene({"characters": [{"name": "hero", "blend": gaits, "root_motion": True}]})
    env = CharacterVectorEnv(2, Task(scene, joints=(), parameters={"blend": (0, 1)}, shove=0))
    env.reset()
    for _ in range(30):
        env.step(np.array([[-1], [1]], dtype=np.float32))
    np.testing.assert_allclose(env.batch.joint_poses()[:, 0, 0, 2], [1.4, 3.6], atol=0.05)


def test_it_takes_gymnasiums_usual_arguments() -> None:
    gymnasium.make("sinew/Balance-v0", render_mode=None).reset()
    env = gymnasium.make_vec("sinew/Balance-v0", 2, max_episode_steps=3, render_mode=None)
    env.reset()
    still = np.zeros((2, 21), dtype=np.float32)
    assert [env.step(still)[3].tolist() for _ in range(3)] == [[False, False], [False, False], [True, True]]


def test_a_mask_resets_some_worlds_and_leaves_the_others_as_they_were() -> None:
    env = CharacterVectorEnv(2, Task(max_steps=3))
    first, _ = env.reset(seed=0)
    bent = np.ones((2, 21), dtype=np.float32)
    env.step(bent)
    later = env.step(bent)[0]
    mixed, _ = env.reset(options={"reset_mask": np.array([True, False])})
    assert (mixed[0] == first[0]).all() and (mixed[1] == later[1]).all() and (later[1] != first[1]).any()
    assert env.step(bent)[3].tolist() == [False, True]


def test_a_network_from_python_drives_a_scene_as_it_does_the_task(tmp_path: Path) -> None:
    env = LocomotionVectorEnv(40, shove=0)
    (inputs,), (outputs,) = env.single_observation_space.shape, env.single_action_space.shape
    floor = {"kind": "static", "position": [0, -0.5, 0], "shape": {"type": "box", "half_extents": [9, 0.5, 9]}}
    for knee, stays_up in [(0.0, True), (2.5, False)]:
        action = np.zeros(outputs, dtype=np.float32)
        action[[3, 9]] = knee
        env.reset(seed=0)
        falls = sum(env.step(np.tile(action, (40, 1)))[2].sum() for _ in range(20))
        assert (falls < 20) == stays_up, falls

        env.save_policy(tmp_path / "policy.safetensors", [(np.zeros((outputs, inputs)), action)])
        hero = {"name": "hero", "clip": "idle", "ragdoll": "balanced", "policy": tmp_path / "policy.safetensors"}
        world = sinew.World(sinew.Scene({"bodies": [floor], "characters": [hero]}))
        world.step(40)
        assert (world.joint_poses()[0, 1, 1] > 0.9) == stays_up

    with pytest.raises(sinew.SinewError, match="16 outputs"):
        env.save_policy(tmp_path / "wrong.safetensors", [(np.zeros((3, inputs)), np.zeros(3))])
