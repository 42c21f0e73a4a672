"""Teaches a powered ragdoll to stay upright under shoves, with a linear policy and the cross-entropy method.

It exits with 1 unless the policy stays up half as long again as doing nothing does, on shoves that it never met.
"""

import argparse

import numpy as np
from numpy.typing import NDArray
from sinew.gym import CharacterVectorEnv

Array = NDArray[np.floating]
POPULATION, ELITE, TRIES = 32, 6, 2
FIRST_SPREAD, LEAST_SPREAD = 0.5, 0.02
# The spine, thighs, shins and feet, with both legs alike. Each pitches and rolls.
GROUPS = [0, 1, 2, 3, 1, 2, 3]
FEATURES = 3
# A lean of 10 cm, or a speed of 30 cm/s, is a feature of 1.
LEAN, SPEED = 0.1, 0.3
JOINT_ACTION = 0.25
TEST_SEED = 1_000_000


def act(env: CharacterVectorEnv, policies: Array, observations: Array) -> NDArray[np.float32]:
    """Pitch answers the forward lean and speed, and roll the sideways ones."""
    places, velocities = observations.reshape(env.num_envs, 2, -1, 3).swapaxes(0, 1)
    hips, feet = env.joint_names.index("hips"), [env.joint_names.index(f"{side}_foot") for side in ("left", "right")]
    lean, speed = (places[:, hips] - places[:, feet].mean(axis=1)) / LEAN, velocities[:, hips] / SPEED
    actions = np.zeros((env.num_envs, len(GROUPS), 3), dtype=np.float32)
    for plane, (along, about) in enumerate([(2, 0), (0, 2)]):
        features = np.stack([lean[:, along], speed[:, along], np.full(env.num_envs, 1 - plane)], axis=1)
        actions[:, :, about] = np.einsum("wgf,wf->wg", policies[:, plane], features)[:, GROUPS]
    return np.asarray(JOINT_ACTION * actions.reshape(env.num_envs, -1), dtype=np.float32)


def seconds_upright(env: CharacterVectorEnv, policies: Array, seed: int) -> Array:
    """One episode in each world, each with its own policy."""
    observations, _ = env.reset(seed=seed)
    totals, running = np.zeros(env.num_envs), np.ones(env.num_envs, dtype=bool)
    while running.any():
        observations, rewards, terminated, truncated, _ = env.step(act(env, policies, observations))
        totals += rewards * running
        running &= ~(terminated | truncated)
    return totals * env.task.frame_skip / env.task.scene.hz


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=20)
    generations = parser.parse_args().generations

    env, random = CharacterVectorEnv(POPULATION * TRIES), np.random.default_rng(0)
    mean = np.zeros((2, max(GROUPS) + 1, FEATURES))
    spread = np.full_like(mean, FIRST_SPREAD)
    for generation in range(generations):
        policies = random.normal(mean, spread, (POPULATION, *mean.shape))
        scores = seconds_upright(env, policies.repeat(TRIES, axis=0), generation).reshape(-1, TRIES).mean(axis=1)
        elite = policies[np.argsort(-scores)[:ELITE]]
        mean, spread = elite.mean(axis=0), (spread + elite.std(axis=0)) / 2 + LEAST_SPREAD
        print(f"generation {generation + 1}: {scores.mean():.1f} s upright", flush=True)

    before, after = (
        seconds_upright(env, np.stack([policy] * env.num_envs), TEST_SEED).mean() for policy in (0 * mean, mean)
    )
    print(f"on new shoves, of 10 s: {before:.1f} s with no policy, {after:.1f} s with this one")
    return 0 if after > 1.5 * before else 1


if __name__ == "__main__":
    raise SystemExit(main())
