"""Gymnasium environments in which a policy drives a character. They need the `gym` extra."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sinew._locomotion import Flags, Info, LocomotionEnv, LocomotionVectorEnv
from sinew._native import Batch, Scene, SinewError
from sinew._values import Floats

__all__ = [
    "CharacterEnv",
    "CharacterVectorEnv",
    "LocomotionEnv",
    "LocomotionVectorEnv",
    "Task",
    "balance_scene",
    "stay_upright",
]
LEGS = tuple(f"{side}_{bone}" for side in ("left", "right") for bone in ("thigh", "shin", "foot"))
# Observations are clipped to this, in metres and m/s.
OBSERVED_RANGE = 100.0
# A character has fallen once its highest joint is below this share of where it began.
FALLEN = 0.75


def balance_scene() -> Scene:
    """The built-in humanoid on a floor, as a powered ragdoll that nothing but its own joints holds up."""
    floor = {
        "kind": "static",
        "position": [0, -0.5, 0],
        "friction": 1,
        "shape": {"type": "box", "half_extents": [50, 0.5, 50]},
    }
    ragdoll = {"mode": "powered", "root_help": 0, "reacts": False}
    return Scene({"bodies": [floor], "characters": [{"name": "hero", "clip": "idle", "ragdoll": ragdoll}]})


def stay_upright(poses: Floats, start: Floats) -> tuple[Floats, Flags]:
    """A reward of 1 for each step before a fall."""
    fallen = poses[:, :, 1].max(axis=1) < FALLEN * start[:, 1].max()
    return (~fallen).astype(np.float32), fallen


@dataclass(frozen=True)
class Task:
    """What a policy controls, and what it is paid for. The default is to stay upright under shoves."""

    scene: Scene = field(default_factory=balance_scene)
    character: str = "hero"
    joints: Sequence[str] = ("spine", *LEGS)
    """Each takes three actions: a rotation vector that is added to the animation, and so to the motors' targets."""
    max_angle: float = 0.6
    """What an action of 1 turns a joint by, in radians."""
    parameters: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Graph parameters, each of which takes one action after the joints', with its values at -1 and at 1."""
    shove: float = 20.0
    """The impulse of a shove on the hips from a random side, in N·s. Zero gives none, and needs no ragdoll."""
    shove_period: int = 45
    """In the policy's steps."""
    frame_skip: int = 2
    """The engine's steps in one of the policy's."""
    max_steps: int = 300
    reward: Callable[[Floats, Floats], tuple[Floats, Flags]] = stay_upright
    """From `[worlds, joints, 7]` poses and the `[joints, 7]` at the start, to rewards and to which episodes end."""


def _turned(rotations: Floats, vectors: Floats) -> Floats:
    """Quaternions, each turned about its own axes by a rotation vector."""
    half = np.linalg.norm(vectors, axis=-1, keepdims=True) / 2
    axis, w = vectors * np.sinc(half / np.pi) / 2, np.cos(half)
    own_axis, own_w = rotations[..., :3], rotations[..., 3:]
    parts = [
        own_w * axis + w * own_axis + np.cross(own_axis, axis),
        own_w * w - (own_axis * axis).sum(-1, keepdims=True),
    ]
    return np.concatenate(parts, axis=-1, dtype=np.float32)


class CharacterVectorEnv(VectorEnv[Floats, Floats, Any]):
    """Many worlds that step across the cores. One whose episode has ended is reset by the next step.

    An observation is every joint's position about the point on the ground below their mean, then their velocities.
    """

    def __init__(
        self,
        num_envs: int = 1,
        task: Task | None = None,
        *,
        threads: int | None = None,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode is not None:
            raise SinewError(f"there is no render mode `{render_mode}`; record a world for the viewer instead")
        task = task or Task()
        self.task = task = task if max_episode_steps is None else replace(task, max_steps=max_episode_steps)
        if num_envs < 1 or task.frame_skip < 1 or task.shove_period < 1:
            raise SinewError("`num_envs`, `frame_skip` and `shove_period` must each be 1 or more")
        self.num_envs, self.metadata = num_envs, {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}
        self.batch = Batch([task.scene] * num_envs, threads=threads)
        first = self.batch[0]
        self.joint_names = first.joint_names(task.character)
        if unknown := [joint for joint in task.joints if joint not in self.joint_names]:
            raise SinewError(f"`{task.character}` has no joint `{unknown[0]}`")
        self._joints = [self.joint_names.index(joint) for joint in task.joints]
        self._character = task.scene.characters.index(task.character)
        self._rest, self._snapshot = first.local_pose(task.character, rest=True), first.snapshot()
        self._poses = self._read()
        self._start = self._poses[0].copy()
        self._observations = np.zeros((num_envs, 6 * len(self.joint_names)), dtype=np.float32)
        self._steps, self._ended = np.zeros(num_envs, dtype=np.int64), np.zeros(num_envs, dtype=np.bool_)

        self.single_action_space = Box(-1, 1, (3 * len(task.joints) + len(task.parameters),))
        self.single_observation_space = Box(-OBSERVED_RANGE, OBSERVED_RANGE, (6 * len(self.joint_names),))
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)

    def _read(self) -> Floats:
        return self.batch.joint_poses()[:, self._character, : len(self.joint_names)]

    def _observe(self, restarting: Flags) -> Floats:
        for index in np.flatnonzero(restarting):
            self.batch[int(index)].restore(self._snapshot)
        self._steps[restarting], self._poses[restarting] = 0, self._start
        before, self._poses = self._poses[..., :3], self._read()
        places = self._poses[..., :3]
        velocities = (places - before) * self.task.scene.hz / self.task.frame_skip
        both = np.stack([places - places.mean(axis=1, keepdims=True) * [1, 0, 1], velocities], axis=1)
        return both.reshape(self.num_envs, -1).clip(-OBSERVED_RANGE, OBSERVED_RANGE).astype(np.float32)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """Starts every world again, or those that `options["reset_mask"]` marks. The seed chooses the shoves."""
        super().reset(seed=seed, options=options)
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, dtype=np.bool_)))
        if mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
            raise SinewError(f"`reset_mask` must be {self.num_envs} booleans")
        self._ended[mask] = False
        self._observations = np.where(mask[:, None], self._observe(mask), self._observations)
        return self._observations.copy(), {}

    def step(self, actions: Floats) -> tuple[Floats, Floats, Flags, Flags, Info]:
        """Takes `[worlds, actions]` values from -1 to 1."""
        task, actions = self.task, np.asarray(actions, dtype=np.float32).clip(-1, 1)
        if actions.shape != self.action_space.shape:
            raise SinewError(f"the actions' shape must be {self.action_space.shape}, not {actions.shape}")
        turns, settings = np.split(actions, [3 * len(self._joints)], axis=1)
        poses = np.tile(self._rest, (self.num_envs, 1, 1))
        vectors = turns.reshape(self.num_envs, len(self._joints), 3) * np.float32(task.max_angle)
        poses[:, self._joints, 3:] = _turned(poses[:, self._joints, 3:], vectors)
        headings = self.np_random.uniform(0, 2 * np.pi, self.num_envs)

        for index, world in enumerate(self.batch.worlds):
            if self._joints:
                world.set_local_pose(self._character, poses[index], additive=True)
            for (name, (low, high)), value in zip(task.parameters.items(), settings[index], strict=True):
                world.set_parameter(self._character, name, low + (high - low) * (value + 1) / 2)
            if task.shove and self._steps[index] % task.shove_period == task.shove_period // 2:
                world.act(
                    task.character, impulse=task.shove * np.array([np.cos(headings[index]), 0, np.sin(headings[index])])
                )
        self.batch.step(task.frame_skip)
        self._steps += 1

        self._observations = self._observe(self._ended)
        rewards, terminated = task.reward(self._poses, self._start)
        rewards, terminated = np.where(self._ended, 0, rewards), terminated & ~self._ended
        truncated = self._steps >= task.max_steps
        self._ended = terminated | truncated
        return self._observations.copy(), rewards, terminated, truncated, {}


class CharacterEnv(gymnasium.Env[Floats, Floats]):
    """One world of a `CharacterVectorEnv`."""

    def __init__(self, task: Task | None = None, *, render_mode: str | None = None) -> None:
        self._vector = CharacterVectorEnv(1, task, threads=1, render_mode=render_mode)
        self.world = self._vector.batch[0]
        self.action_space = self._vector.single_action_space
        self.observation_space = self._vector.single_observation_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """Starts again. The seed chooses the shoves."""
        super().reset(seed=seed)
        self._vector.np_random = self.np_random
        return self._vector.reset()[0][0], {}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, Info]:
        """Takes values from -1 to 1."""
        observations, rewards, terminated, truncated, info = self._vector.step(np.asarray(action)[None])
        return observations[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info


gymnasium.register("sinew/Balance-v0", "sinew.gym:CharacterEnv", vector_entry_point="sinew.gym:CharacterVectorEnv")
gymnasium.register("sinew/Locomotion-v0", "sinew.gym:LocomotionEnv", vector_entry_point="sinew.gym:LocomotionVectorEnv")
