"""The task of `sinew train` as Gymnasium environments. `sinew.gym` exports them."""

from collections.abc import Iterable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from sinew._native import Episodes, SinewError
from sinew._values import Floats, PathLike

Flags = NDArray[np.bool_]
Info = dict[str, Any]
# No observed value is larger, in metres, radians and seconds.
OBSERVED_RANGE = 1000.0


class LocomotionVectorEnv(VectorEnv[Floats, Floats, Any]):
    """Balanced characters in random clips, on random ground and under random shoves, stepped across the cores.

    `model` and `motions` are those of `sinew train`. `shove` is the hardest in m/s, and may be changed at any time. An
    episode that has ended is reset by the next step.
    """

    def __init__(
        self, num_envs: int = 1, model: PathLike | None = None, motions: Iterable[PathLike] = (), shove: float = 1.0
    ) -> None:
        self._episodes, self.num_envs, self.shove = Episodes(num_envs, model, list(motions)), num_envs, shove
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}
        self.single_action_space = Box(-Episodes.ACTION_LIMIT, Episodes.ACTION_LIMIT, (Episodes.ACTIONS,))
        self.single_observation_space = Box(-OBSERVED_RANGE, OBSERVED_RANGE, (Episodes.OBSERVATIONS,))
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """Starts every episode again."""
        super().reset(seed=seed)
        if options:
            raise SinewError("`reset` takes no options")
        self._episodes.reset(int(self.np_random.integers(2**63)))
        return self.step(np.zeros((self.num_envs, Episodes.ACTIONS), dtype=np.float32))[0], {}

    def step(self, actions: Floats) -> tuple[Floats, Floats, Flags, Flags, Info]:
        """Takes one decision for each character, which lasts 1/30 s."""
        rows = self._episodes.step(actions, self.shove)
        observations, (rewards, fallen, over) = rows[:, : Episodes.OBSERVATIONS], rows[:, Episodes.OBSERVATIONS :].T
        return observations.clip(-OBSERVED_RANGE, OBSERVED_RANGE), rewards, fallen > 0, over > 0, {}

    def save_policy(
        self, out: PathLike, layers: Sequence[tuple[ArrayLike, ArrayLike]], mean: ArrayLike = 0, scale: ArrayLike = 1
    ) -> None:
        """Writes a network as a policy for this body, for a character's `policy`.

        Each layer is `(weights[outputs, inputs], biases)`, as in PyTorch, with a ReLU after all but the last. The
        inputs are `clip((observation - mean) * scale, -5, 5)`.
        """
        arrays = [(np.asarray(weights), np.asarray(biases)) for weights, biases in layers]
        if any(weights.ndim != 2 or weights.shape[:1] != biases.shape for weights, biases in arrays):
            raise SinewError("each layer's weights must have a row for each of its biases")
        lists = [(weights.ravel().tolist(), biases.tolist()) for weights, biases in arrays]
        means, scales = (np.broadcast_to(part, Episodes.OBSERVATIONS).tolist() for part in (mean, scale))
        self._episodes.save_policy(out, lists, means, scales)


class LocomotionEnv(gymnasium.Env[Floats, Floats]):
    """One character of a `LocomotionVectorEnv`, which is its `vector`."""

    def __init__(self, model: PathLike | None = None, motions: Iterable[PathLike] = (), shove: float = 1.0) -> None:
        self.vector = LocomotionVectorEnv(1, model, motions, shove)
        self.action_space = self.vector.single_action_space
        self.observation_space = self.vector.single_observation_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """Starts another episode."""
        super().reset(seed=seed)
        self.vector.np_random = self.np_random
        return self.vector.reset()[0][0], {}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, Info]:
        """Takes one decision."""
        observations, rewards, terminated, truncated, info = self.vector.step(np.asarray(action)[None])
        return observations[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info
