"""Reads gestures from MediaPipe's 33 body landmarks, in metres with +Y up."""

import itertools
from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sinew._values import Floats

NAMES = ("raised_hand", "wave", "crouch", "point")
# The left side's landmarks. The right side's follow each.
SHOULDER, ELBOW, WRIST, HIP, KNEE, ANKLE = 11, 13, 15, 23, 25, 27
MIN_CONFIDENCE = 0.5
# A gesture counts once it has lasted this long, and can count again once it has been gone for as long. In seconds.
DWELL = 0.3
# A wave turns back this often within these seconds, each time after a stroke of this share of the forearm.
WAVE_TURNS, WAVE_SECONDS, WAVE_STROKE = 2, 1.2, 0.4
# A raised hand is above the shoulder by this share of the arm.
RAISED = 0.5
# A pointing arm reaches this share of its length, and rises or falls by less than this share.
STRAIGHT, LEVEL = 0.92, 0.4
# A crouching hip is above the ankle by less than this share of the leg.
CROUCHED = 0.7


@dataclass(frozen=True)
class Gesture:
    """A gesture that has just begun."""

    name: str
    confidence: float
    direction: float = 0.0
    """For `point`: radians to the body's left of straight ahead."""


def _length(*chain: Floats) -> float:
    return sum(float(np.linalg.norm(end - start)) for start, end in itertools.pairwise(chain))


def _turns(values: list[float], stroke: float) -> int:
    """How often a signal reverses after moving by `stroke` at least."""
    strokes, heading, low, high = 0, 0, values[0], values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
        rises, falls = heading <= 0 and value - low > stroke, heading >= 0 and high - value > stroke
        if rises or falls:
            strokes, heading, low, high = strokes + 1, 1 if rises else -1, value, value
    return max(strokes - 1, 0)


class GestureReader:
    """Takes one performer's frames in order."""

    def __init__(self) -> None:
        self._sways: tuple[deque[tuple[float, float]], ...] = (deque(), deque())
        # For each gesture that is under way: when it was first and last seen, and whether it has been reported.
        self._spans: dict[str, tuple[float, float, bool]] = {}

    def read(self, points: ArrayLike, time: float) -> list[Gesture]:
        """The gestures that begin with a frame of `[33 or more, 4]` landmarks, at `time` in seconds."""
        frame = np.asarray(points, dtype=np.float32)
        arms = [self._arm(frame, side, time) for side in (0, 1)]
        if all(arm and arm.name == "point" for arm in arms):
            arms = []  # A T-pose points at nothing.
        self._spans = {name: span for name, span in self._spans.items() if time - span[1] < DWELL}
        begun = []
        for gesture in filter(None, [*arms, self._crouch(frame)]):
            first, _, was_reported = self._spans.get(gesture.name, (time, time, False))
            # A hand that is only raised must outlast the start of a wave.
            is_held = time - first >= (WAVE_SECONDS if gesture.name == "raised_hand" else DWELL)
            self._spans[gesture.name] = (first, time, was_reported or is_held)
            if is_held and not was_reported:
                begun.append(gesture)
        return begun

    def _arm(self, frame: Floats, side: int, time: float) -> Gesture | None:
        confidence = float(frame[[SHOULDER, SHOULDER + 1, ELBOW + side, WRIST + side], 3].min())
        if not confidence >= MIN_CONFIDENCE:
            return None
        shoulder, elbow, wrist = (frame[point + side, :3] for point in (SHOULDER, ELBOW, WRIST))
        left = (frame[SHOULDER, :3] - frame[SHOULDER + 1, :3]) * [1, 0, 1]
        left /= max(float(np.linalg.norm(left)), 1e-6)
        reach, arm, sways = wrist - shoulder, _length(shoulder, elbow, wrist), self._sways[side]

        is_up = reach[1] > 0 and wrist[1] - elbow[1] > _length(elbow, wrist) / 2
        while sways and (not is_up or time - sways[0][0] > WAVE_SECONDS):
            sways.popleft()
        if is_up:
            sways.append((time, float(reach @ left)))
            if _turns([sway for _, sway in sways], WAVE_STROKE * _length(elbow, wrist)) >= WAVE_TURNS:
                return Gesture("wave", confidence)
        if reach[1] > RAISED * arm:
            return Gesture("raised_hand", confidence)
        if _length(shoulder, wrist) > STRAIGHT * arm and abs(reach[1]) < LEVEL * arm:
            return Gesture("point", confidence, float(np.arctan2(reach @ left, reach @ np.cross(left, [0, 1, 0]))))
        return None

    def _crouch(self, frame: Floats) -> Gesture | None:
        legs = frame[HIP : ANKLE + 2]
        confidence = float(legs[:, 3].min())
        is_low = all(
            hip[1] - ankle[1] < CROUCHED * _length(hip, knee, ankle)
            for hip, knee, ankle in (legs[0::2, :3], legs[1::2, :3])
        )
        return Gesture("crouch", confidence) if is_low and confidence >= MIN_CONFIDENCE else None
