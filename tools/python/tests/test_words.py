"""Text and speech, with real models."""

import json
import math
import signal
import subprocess
import time
from pathlib import Path

import pytest
import sinew
from conftest import DATA, listening, report
from sinew.text import Matcher

SENTENCES = json.loads(Path(__file__).with_name("sentences.json").read_text())


@pytest.fixture(scope="module")
def matcher() -> Matcher:
    scene = sinew.Scene({"characters": [{"file": DATA / "gltf/AnimationLibrary_Godot_Standard.gltf"}]})
    return Matcher(sinew.World(scene).go_live())


def test_paraphrases_pick_their_clips(matcher: Matcher) -> None:
    matches = {sentence: matcher.match(sentence) for sentence in SENTENCES["test"]}
    wrong = {text: match for text, match in matches.items() if not match or match.action not in SENTENCES["test"][text]}
    print(f"{len(matches) - len(wrong)} of {len(matches)} right; wrong: {wrong}")
    assert len(matches) == 60 and len(wrong) <= 0.15 * len(matches)


def test_unrelated_sentences_pick_none(matcher: Matcher) -> None:
    assert [sentence for sentence in SENTENCES["test_unrelated"] if matcher.match(sentence)] == []


def test_speed_and_direction_words_become_parameters(matcher: Matcher) -> None:
    slow, plain = matcher.match("Walk slowly to the left."), matcher.match("dance right now")
    assert slow and (slow.action, slow.pace, slow.direction) == ("Walk_Loop", 0.6, math.pi / 2)
    assert plain and (plain.action, plain.pace, plain.direction) == ("Dance_Loop", 1, 0)


def test_synthesised_speech_drives_a_running_scene(tmp_path: Path) -> None:
    scene, sound, trace = tmp_path / "scene.toml", tmp_path / "said.wav", tmp_path / "trace.csv"
    scene.write_text("characters = [{ name = 'hero', clip = 'idle', root_motion = true }]")
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "130", "-w", sound, "Start running to the left."], check=True)
    with listening(scene, "--trace", trace) as (run, port):
        heard = report("say", scene, "--audio", sound, "--speech-model", "openai/whisper-tiny", "--send", port)
        time.sleep(2)
        run.send_signal(signal.SIGINT)
        run.communicate()
    print(heard)
    x, _, z = map(float, trace.read_text().splitlines()[-1].split(",")[2:5])
    assert heard["match"]["action"] == "run" and x > 3 and x > 4 * abs(z)
