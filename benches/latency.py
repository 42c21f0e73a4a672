#!/usr/bin/env python3
"""From a packet to a changed pose at 60 Hz, seen from outside: OSC goes in over loopback, and VMC comes back.

It needs python-osc. A change is the first output in which the arm has turned by a twentieth of what was asked.
"""

import argparse
import math
import random
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from pythonosc.osc_packet import OscPacket
from pythonosc.udp_client import SimpleUDPClient

# The arm is asked to swing between these angles, in radians above level.
ANGLES = (0.0, 0.3)
NOTICED = 0.05
SETTLING_FRAMES = 24
FRAME = 1 / 60
START = time.monotonic()
Send = Callable[[SimpleUDPClient, int, float], None]


def send_vmc(client: SimpleUDPClient, _: int, angle: float) -> None:
    turn = [0.0, 0.0, -math.sin(angle / 2), math.cos(angle / 2)]
    client.send_message("/VMC/Ext/Bone/Pos", ["LeftUpperArm", 0.0, 0.0, 0.0, *turn])


def send_fused(client: SimpleUDPClient, sequence: int, angle: float) -> None:
    """Two cameras and an IMU on the hips, so that the arm's change must pass the landmarks' filters."""
    points = {11: (0.19, 1.44), 12: (-0.19, 1.44), 23: (0.09, 0.93), 24: (-0.09, 0.93)}
    for point, length in ((13, 0.29), (15, 0.54)):
        points[point] = (0.19 + length * math.cos(angle), 1.44 + length * math.sin(angle))
    numbers = [it for index in range(33) for it in ((*points[index], 0.0, 1.0) if index in points else (0.0,) * 4)]
    stamp = [sequence, time.monotonic() - START, 0.0]
    for camera in ("one", "two"):
        client.send_message("/sinew/landmarks", [camera, *stamp, "world", *numbers])
    client.send_message("/sinew/orientation", ["imu", *stamp, "hips", 0.0, 0.0, 0.0, 1.0])


def watch(output: socket.socket, until: float) -> list[tuple[float, float]]:
    """The arm's angle in each pose that comes before a time, with when it came."""
    seen = []
    while (left := until - time.monotonic()) > 0:
        output.settimeout(left)
        try:
            datagram, arrival = output.recv(2048), time.monotonic()
        except TimeoutError:
            break
        if b"LeftUpperArm" in datagram:
            arm = next(
                it.message.params for it in OscPacket(datagram).messages if it.message.params[:1] == ["LeftUpperArm"]
            )
            seen.append((arrival, -2 * math.atan(arm[6] / arm[7])))
    return seen


def measure(program: str, send: Send, changes: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder, socket.socket(type=socket.SOCK_DGRAM) as output:
        output.bind(("127.0.0.1", 0))
        scene = Path(folder, "scene.toml")
        scene.write_text("steps = 1_000_000\ncharacters = [{}]")
        flags = ["--threads", "1", "--realtime", "--listen", "0", "--send-vmc", str(output.getsockname()[1])]
        with subprocess.Popen([program, "run", str(scene), *flags], stderr=subprocess.PIPE, text=True) as run:
            assert run.stderr
            client = SimpleUDPClient("127.0.0.1", int(run.stderr.readline().rpartition(":")[2]))
            delays, shown = [], 0.0
            try:
                for change in range(changes + 1):
                    # Each change comes at a random moment of the engine's step.
                    watch(output, time.monotonic() + random.uniform(0, FRAME))
                    sent, seen = time.monotonic(), []
                    for frame in range(SETTLING_FRAMES):
                        send(client, change * SETTLING_FRAMES + frame, ANGLES[change % 2])
                        seen += watch(output, sent + (frame + 1) * FRAME)
                    moved = (when for when, angle in seen if abs(angle - shown) > NOTICED * ANGLES[1])
                    delays.append(1000 * (next(moved, math.inf) - sent))
                    shown = seen[-1][1]
            finally:
                run.terminate()
    return sorted(delays[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sinew", default="target/release/sinew")
    parser.add_argument("--changes", type=int, default=300)
    options = parser.parse_args()
    for name, send in (("VMC", send_vmc), ("fusion", send_fused)):
        delays = measure(options.sinew, send, options.changes)
        median, p99 = delays[len(delays) // 2], delays[math.ceil(0.99 * len(delays)) - 1]
        print(f"{name}: median {median:.1f} ms, p99 {p99:.1f} ms, longest {delays[-1]:.1f} ms")


if __name__ == "__main__":
    main()
