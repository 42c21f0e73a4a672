"""Motion capture from a video or a camera. It needs the `capture` extra."""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from sinew._native import SinewError, Tracker
from sinew._values import Floats, PathLike, need
from sinew.gestures import WRIST, GestureReader
from sinew.osc import Sender

Image = NDArray[np.uint8]
Estimator = Callable[[Image], Floats | None]
"""Takes an RGB image, and gives `[17, 33 or 75, 4]` landmarks about the body, or `None` if nobody is there."""

BODY_POINTS, HAND_POINTS = 33, 21
# From MediaPipe's axes, in which Y points down and Z away from the camera.
AXES = np.array([1, -1, -1], dtype=np.float32)
# A hand belongs to a wrist that is within this share of the image.
HAND_REACH = 0.08
# The engine bridges a gap of this many seconds. Through a longer one the pose is held.
BRIDGED_SECONDS = 0.3
USUAL_FRAME_RATE = 30.0


# Gives MediaPipe's landmarks in metres and in the image, or `None`.
_BodyFinder = Callable[[Image], tuple[Any, Any] | None]


def _built_in_pose(solutions: Any) -> _BodyFinder:  # noqa: ANN401
    # The engine filters, so the model need not.
    pose = solutions.pose.Pose(model_complexity=1, smooth_landmarks=False)

    def find(image: Image) -> tuple[Any, Any] | None:
        body = pose.process(image)
        return (body.pose_world_landmarks.landmark, body.pose_landmarks.landmark) if body.pose_landmarks else None

    return find


def _stored_pose(model: Path) -> _BodyFinder:
    files = sorted(model.glob("*.task")) if model.is_dir() else [model]
    if len(files) != 1:
        raise SinewError(f"{model}: the folder has {len(files)} .task files, so name the one to use")
    mediapipe = need("mediapipe", "capture")
    vision = mediapipe.tasks.vision
    try:
        stored = mediapipe.tasks.BaseOptions(model_asset_buffer=files[0].read_bytes())
        options = vision.PoseLandmarkerOptions(stored, running_mode=vision.RunningMode.VIDEO)
        landmarker = vision.PoseLandmarker.create_from_options(options)
    except (OSError, RuntimeError, ValueError) as error:
        raise SinewError(f"{files[0]}: cannot be loaded as a pose model: {error}") from error
    # Video mode follows the body from frame to frame, and wants times that rise.
    milliseconds = itertools.count(step=round(1000 / USUAL_FRAME_RATE))

    def find(image: Image) -> tuple[Any, Any] | None:
        frame = mediapipe.Image(mediapipe.ImageFormat.SRGB, np.ascontiguousarray(image))
        body = landmarker.detect_for_video(frame, next(milliseconds))
        return (body.pose_world_landmarks[0], body.pose_landmarks[0]) if body.pose_landmarks else None

    return find


class MediaPipe:
    """Google's pose and hand models, which come inside its `mediapipe` package.

    `model` is another pose model: a Pose Landmarker `.task` file, or a folder that holds one.
    """

    def __init__(self, model: PathLike | None = None, *, hands: bool = True) -> None:
        solutions = need("mediapipe.python.solutions", "capture")
        self._find_body = _built_in_pose(solutions) if model is None else _stored_pose(Path(model))
        self._hands = solutions.hands.Hands() if hands else None

    def __call__(self, image: Image) -> Floats | None:
        """The body's 33 landmarks and each hand's 21. A hand that is not seen has no confidence."""
        body = self._find_body(image)
        if body is None:
            return None
        in_metres, in_image = body
        points = np.zeros((BODY_POINTS + 2 * HAND_POINTS, 4), dtype=np.float32)
        points[:BODY_POINTS] = [(it.x, it.y, it.z, it.visibility) for it in in_metres]
        if self._hands is not None:
            self._add_hands(self._hands.process(image), in_image[WRIST : WRIST + 2], points)
        points[:, :3] *= AXES
        return points

    @staticmethod
    def _add_hands(found: Any, wrists: Any, points: Floats) -> None:  # noqa: ANN401
        # The model's own left and right assume a mirrored image, so each hand goes to the nearer wrist.
        for flat, solid in zip(found.multi_hand_landmarks or [], found.multi_hand_world_landmarks or [], strict=True):
            gaps = [math.dist((wrist.x, wrist.y), (flat.landmark[0].x, flat.landmark[0].y)) for wrist in wrists]
            if min(gaps) < HAND_REACH:
                first = BODY_POINTS + HAND_POINTS * gaps.index(min(gaps))
                points[first : first + HAND_POINTS] = [(it.x, it.y, it.z, 1) for it in solid.landmark]


class _Footage:
    """A video file, or a camera by its number."""

    def __init__(self, source: PathLike | int) -> None:
        self._cv2 = need("cv2", "capture")
        if not isinstance(source, int) and not Path(source).is_file():
            raise SinewError(f"{source}: there is no such file")
        self._video = self._cv2.VideoCapture(source if isinstance(source, int) else str(Path(source).resolve()))
        if not self._video.isOpened():
            raise SinewError(f"{source}: cannot be opened as a video or a camera")
        rate = self._video.get(self._cv2.CAP_PROP_FPS)
        self.period: float = 1 / (rate if 0 < rate < math.inf else USUAL_FRAME_RATE)
        self.length = max(int(self._video.get(self._cv2.CAP_PROP_FRAME_COUNT)), 0) or None

    def frames(self) -> Iterator[tuple[float, Image]]:
        """Each frame with its own time, since phones vary their frame rate."""
        last = None
        while (read := self._video.read())[0]:
            stated = self._video.get(self._cv2.CAP_PROP_POS_MSEC) / 1000
            last = stated if last is None or stated > last else last + self.period
            yield last, self._cv2.cvtColor(read[1], self._cv2.COLOR_BGR2RGB)

    def close(self) -> None:
        self._video.release()


@dataclass(frozen=True)
class CaptureReport:
    """What a capture saw. Times are in seconds of the video."""

    frames: int
    with_person: int
    with_hands: int
    start: float
    end: float
    """The clip runs from the first frame with a person to the last."""
    bridged: list[tuple[float, float]]
    held: list[tuple[float, float]]
    """Gaps that were too long to bridge, through which the last pose is held."""
    inference_ms: float
    """The pose model's mean time for a frame."""


def capture(video: PathLike, to: PathLike, out: PathLike, *, estimator: Estimator | None = None) -> CaptureReport:
    """Writes the model `to`, with the motion of the person in `video` as its only animation, to a `.glb` file."""
    tracker = Tracker(to, out)
    seen: list[tuple[float, Floats | None]] = []
    inference = 0.0
    with closing(_Footage(video)) as footage:
        estimator = estimator or MediaPipe()
        for moment, image in tqdm(footage.frames(), total=footage.length, unit="frame", leave=False, disable=None):
            started = time.perf_counter()
            seen.append((moment, estimator(image)))
            inference += time.perf_counter() - started
    found = [index for index, (_, points) in enumerate(seen) if points is not None]
    if len(found) < 2:
        raise SinewError(
            f"{video}: a person was found in {len(found)} of its {len(seen)} frames, so there is no motion"
        )

    kept = [*seen[found[0] : found[-1] + 1], (seen[found[-1]][0] + footage.period, None)]
    for (moment, points), (following, _) in itertools.pairwise(kept):
        if points is not None:
            tracker.add_landmarks(points)
        tracker.advance(following - moment)
    tracker.save(Path(video).stem)

    gaps = [(seen[before][0], seen[after][0]) for before, after in itertools.pairwise(found) if after > before + 1]
    return CaptureReport(
        frames=len(seen),
        with_person=len(found),
        with_hands=sum(points is not None and bool(points[BODY_POINTS:, 3].any()) for _, points in seen),
        start=seen[found[0]][0],
        end=seen[found[-1]][0],
        bridged=[gap for gap in gaps if gap[1] - gap[0] < BRIDGED_SECONDS],
        held=[gap for gap in gaps if gap[1] - gap[0] >= BRIDGED_SECONDS],
        inference_ms=1000 * inference / len(seen),
    )


def stream(
    source: PathLike | int,
    sender: Sender,
    *,
    gestures: Mapping[str, str] | None = None,
    estimator: Estimator | None = None,
) -> int:
    """Sends a camera's landmarks, or a video's at its own pace, and gives the number of frames that had a person.

    With `gestures`, a map from gestures to actions, it sends those commands instead of the pose.
    """
    reader, count = GestureReader(), 0
    with closing(_Footage(source)) as footage:
        estimator = estimator or MediaPipe(hands=not gestures)
        started = time.monotonic()
        for moment, image in tqdm(footage.frames(), total=footage.length, unit="frame", leave=False, disable=None):
            early = 0.0 if isinstance(source, int) else started + moment - time.monotonic()
            if early < -footage.period:
                continue
            time.sleep(max(early, 0))
            captured = time.monotonic()
            if (points := estimator(image)) is None:
                continue
            count += 1
            if not gestures:
                sender.landmarks(points, captured)
                continue
            for gesture in reader.read(points, captured):
                if action := gestures.get(gesture.name):
                    age = time.monotonic() - captured
                    sender.command(
                        "gesture", action, confidence=gesture.confidence, age=age, direction=gesture.direction
                    )
    return count
