"""From an animator's name for a clip to the ways in which a person might put it."""

import itertools
import re

# Abbreviations, and marks that say nothing of the motion.
SPELT_OUT = {"fwd": "forward", "bwd": "backward", "l": "left", "r": "right"}
MARKS = {"loop", "rm", "armature", "simple"}
# Words for a part of an action, as frames for the rest of the name.
PHASES = {
    "idle": ["{} idle", "{}, stay still and wait", "{} in place without moving"],
    "enter": ["start {}", "begin {}", "get ready to {}"],
    "start": ["start {}", "begin {}"],
    "exit": ["stop {}", "finish {}", "get out of {}"],
    "forward": ["{} forward", "go ahead, {}"],
}
# Plain words for those that are common in games' clips.
PLAIN = {
    "crouch": ["squat low"],
    "death": ["die", "be killed"],
    "hit": ["get hit in the"],
    "jog": ["run lightly"],
    "jump": ["leap"],
    "neutral": ["straight ahead"],
    "pistol": ["gun"],
    "roll": ["somersault"],
    "shoot": ["fire"],
    "sitting": ["on a chair"],
    "spell": ["cast magic"],
    "sprint": ["run flat out", "dash"],
    "walk": ["go on foot"],
}
IDIOMS = {"idle": ["stand still"], "sitting enter": ["sit down"], "sitting exit": ["stand up"]}
MAX_PHRASES = 32


def phrases_for(name: str) -> list[str]:
    """`Crouch_Fwd_Loop` gives `crouch forward`, `squat low forward` and so on."""
    parts = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    words = [SPELT_OUT.get(word, word) for word in parts if word not in MARKS] or [name]
    phase = next((word for word in words if word in PHASES), "")
    choices = itertools.product(*([word, *PLAIN.get(word, [])] for word in words if word != phase))
    framed = (frame.format(" ".join(choice)).strip(", ") for choice in choices for frame in PHASES.get(phase, ["{}"]))
    return IDIOMS.get(" ".join(words), []) + list(itertools.islice(framed, MAX_PHRASES))
