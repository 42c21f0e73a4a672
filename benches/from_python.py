#!/usr/bin/env python3
"""What Python costs over Rust, and how batches scale. Run it where the wheel is installed."""

import argparse
import statistics
import subprocess
import time

import sinew

SMALL_WORLDS = 64


def python_ms() -> float:
    """The mean CPU time of stepping `thousand` and reading every pose."""
    world = sinew.World("thousand", threads=1)
    start = time.thread_time()
    for _ in range(world.scene.steps):
        world.step()
        world.body_states()
        world.joint_poses()
    return 1000 * (time.thread_time() - start) / world.scene.steps


def batch_seconds(threads: int) -> float:
    """The wall time of 64 piles of 30 bodies, stepped ten steps a call."""
    scenes = [sinew.Scene.load("pile", seed=seed, values={"scatter.0.count": 30}) for seed in range(SMALL_WORLDS)]
    batch = sinew.Batch(scenes, threads=threads)
    start = time.perf_counter()
    for _ in range(30):
        batch.step(10)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rust", default="target/release/examples/read_poses", help="the built example")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()

    # The two sides take turns, so that a busy machine slows both.
    pairs = [(float(subprocess.check_output([options.rust])), python_ms()) for _ in range(options.rounds)]
    rust, python = (statistics.median(side) for side in zip(*pairs, strict=True))
    print(f"thousand: {rust:.3f} ms from Rust, {python:.3f} ms from Python, {python / rust - 1:+.1%} (medians)")
    pairs = [(batch_seconds(1), batch_seconds(2)) for _ in range(options.rounds)]
    one, two = (min(side) for side in zip(*pairs, strict=True))
    print(f"{SMALL_WORLDS} worlds: {one:.3f} s on one thread, {two:.3f} s on two, {one / two:.2f}x (best of each)")


if __name__ == "__main__":
    main()
