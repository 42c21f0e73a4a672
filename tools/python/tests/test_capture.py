"""Capture, with the real pose model."""

import json
import os
import signal
import zipfile
from pathlib import Path

import cv2
import mediapipe
import numpy as np
import pytest
import rendering
import sinew
from conftest import DATA, listening, report
from mediapipe.tasks.python.metadata.metadata_writers.metadata_writer import MetadataWriter
from sinew.capture import MediaPipe, capture

LIBRARY = DATA / "gltf/AnimationLibrary_Godot_Standard.gltf"
LIMBS = [f"DEF-{bone}.{side}" for bone in ("upper_arm", "forearm", "hand", "thigh", "shin", "foot") for side in "LR"]
FRAMES = 60


def playing(file: Path, clip: str | int) -> sinew.World:
    return sinew.World(sinew.Scene({"hz": 30, "characters": [{"file": file, "clip": clip}]}))


def limbs(world: sinew.World) -> np.typing.NDArray[np.float32]:
    """The twelve limb joints, about the point between the hips."""
    places = world.joint_poses()[0, [world.joint_names(0).index(name) for name in LIMBS], :3]
    return np.asarray(places - places[6:8].mean(axis=0))


def film(path: Path, clip: str, blank: range) -> np.typing.NDArray[np.float32]:
    """Writes a video of a clip, with nobody in the `blank` frames, and gives the true joints."""
    world, standing = playing(LIBRARY, clip), playing(LIBRARY, "A_TPose")
    triangles, truth = world.triangles(0), []
    colours = rendering.surface_colours(standing.vertices(0)[triangles].mean(axis=1))
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, (rendering.SIZE, rendering.SIZE))
    for frame in range(FRAMES):
        shown = slice(0 if frame in blank else None)
        video.write(rendering.draw(world.vertices(0)[triangles][shown], colours[shown]))
        truth.append(limbs(world))
        world.step()
    video.release()
    return np.array(truth)


def test_real_footage_animates_the_knight(tmp_path: Path) -> None:
    out = Path(os.environ.get("SINEW_TEST_OUTPUT", tmp_path)) / "knight.glb"
    result = report(
        "capture", DATA / "video/pose2sim_balance_cam03.mp4", "--to", DATA / "gltf/Knight.glb", "--out", out
    )
    print(result)
    assert result["with_person"] == result["frames"] == 100
    world, lifts = playing(out, 0), []
    feet = [world.joint_names(0).index(name) for name in ("foot.l", "foot.r")]
    for _ in range(49):
        lifts.append(np.ptp(world.joint_poses()[0, feet, 1]))
        world.step()
    # The person sways onto one leg.
    assert max(lifts) > min(lifts) + 0.04


@pytest.mark.parametrize("clip", ["Walk_Loop", "Dance_Loop"])
def test_a_rendered_clip_comes_back(tmp_path: Path, clip: str) -> None:
    truth = film(tmp_path / "clip.avi", clip, blank=range(0))
    result = capture(tmp_path / "clip.avi", LIBRARY, tmp_path / "clip.glb")
    world, poses = playing(tmp_path / "clip.glb", 0), []
    truth = truth[round(30 * result.start) : round(30 * result.end)]
    for _ in truth:
        poses.append(limbs(world))
        world.step()
    error = np.linalg.norm(poses - truth, axis=2).mean()
    # A pose that never moved could have a small error too.
    likeness = np.corrcoef([(path - path.mean(axis=0)).ravel() for path in (np.array(poses), truth)])[0, 1]
    print(f"{clip}: {100 * error:.1f} cm, correlation {likeness:.2f}, {result}")
    assert result.with_person > 0.9 * FRAMES and error < 0.15 and likeness > 0.5


def test_frames_without_a_person_are_reported(tmp_path: Path) -> None:
    film(tmp_path / "gap.avi", "Walk_Loop", blank=range(20, 40))
    assert capture(tmp_path / "gap.avi", LIBRARY, tmp_path / "gap.glb").held == [
        pytest.approx((19 / 30, 40 / 30), abs=0.1)
    ]
    film(tmp_path / "empty.avi", "Walk_Loop", blank=range(FRAMES))
    with pytest.raises(sinew.SinewError, match="found in 0 of its 60 frames"):
        capture(tmp_path / "empty.avi", LIBRARY, tmp_path / "empty.glb")
    assert not (tmp_path / "empty.glb").exists()


def test_a_video_streams_to_a_running_scene(tmp_path: Path) -> None:
    scene, trace = tmp_path / "scene.toml", tmp_path / "trace.csv"
    scene.write_text("characters = [{ name = 'hero', trace_bones = ['left_hand'] }]")
    film(tmp_path / "walk.avi", "Walk_Loop", blank=range(0))
    with listening(scene, "--trace", trace) as (run, port):
        sent = report("capture", tmp_path / "walk.avi", "--send", port, "--no-hands")
        run.send_signal(signal.SIGINT)
        packets = json.loads(run.communicate()[0])["packets"]
    assert packets["accepted"] == sent["with_person"] > 0
    # The hand leaves its T-pose, 1.44 m up, to hang by the side.
    assert min(float(row.split(",")[3]) for row in trace.read_text().splitlines() if "left_hand" in row) < 1.1


def test_a_model_from_a_folder_sees_what_the_built_in_one_does(tmp_path: Path) -> None:
    # The package's own networks, each with the mean and spread of its input and its number of outputs.
    networks = {
        "pose_detector.tflite": ("pose_detection/pose_detection.tflite", 127.5, 127.5, 2),
        "pose_landmarks_detector.tflite": ("pose_landmark/pose_landmark_full.tflite", 0, 255, 5),
    }
    with pytest.raises(sinew.SinewError, match=r"has 0 \.task files"):
        MediaPipe(tmp_path)
    with zipfile.ZipFile(tmp_path / "pose.task", "w") as bundle:
        for name, (file, mean, spread, outputs) in networks.items():
            writer = MetadataWriter.create(bytearray((Path(mediapipe.__file__).parent / "modules" / file).read_bytes()))
            writer.add_image_input([mean], [spread])
            for _ in range(outputs):
                writer.add_feature_output()
            bundle.writestr(name, writer.populate()[0])
    frame = cv2.VideoCapture(str(DATA / "video/pose2sim_balance_cam03.mp4")).read()[1][..., ::-1].copy()
    stored = MediaPipe(tmp_path, hands=False)
    assert stored(frame) == pytest.approx(MediaPipe(hands=False)(frame), abs=1e-3)
    assert stored(np.zeros_like(frame)) is None
    (tmp_path / "pose.task").write_text("no model")
    with pytest.raises(sinew.SinewError, match="cannot be loaded as a pose model"):
        MediaPipe(tmp_path)
