"""Matches a sentence to one of a character's own actions. It needs the `text` extra."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sinew._native import SinewError
from sinew._phrases import phrases_for
from sinew._values import Floats, PathLike, need

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_THRESHOLD = 0.35
MAX_TOKENS = 128
PACES = {
    r"very slow(ly)?": 0.4,
    r"slow(ly|er)?|gently|leisurely": 0.6,
    r"very (fast|quickly)": 2.0,
    r"fast(er)?|quick(ly|er)?|rapidly|briskly": 1.5,
}
_SIDE = (
    r"((turn|go|to|towards?) )*((the|your) )?{}(wards?)?(?! (hand|arm|leg|foot|fist|hook|cross|now|away|here|there))"
)
DIRECTIONS = {
    _SIDE.format("left"): math.pi / 2,
    _SIDE.format("(?<!all )right"): -math.pi / 2,
    r"backwards?|turn (a)?round|the other way": math.pi,
}


@dataclass(frozen=True)
class Match:
    """What a sentence asks for."""

    action: str
    similarity: float
    """The cosine between the sentence and the action's nearest phrase."""
    pace: float
    """1 is as animated."""
    direction: float
    """In radians to the left of straight ahead."""


class Embedder:
    """A sentence model in ONNX form, by its name on Hugging Face or from a folder."""

    def __init__(self, model: PathLike = DEFAULT_MODEL) -> None:
        self._tokenizer = need("tokenizers", "text").Tokenizer.from_file(_fetch(model, "tokenizer.json"))
        self._tokenizer.enable_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._session = need("onnxruntime", "text").InferenceSession(_fetch(model, "onnx/model.onnx"))

    def __call__(self, sentences: list[str]) -> Floats:
        """One unit vector for each sentence."""
        encoded = self._tokenizer.encode_batch(sentences)
        ids = np.array([sentence.ids for sentence in encoded], dtype=np.int64)
        mask = np.array([sentence.attention_mask for sentence in encoded], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()})[0]
        sums = (tokens * mask[..., None]).sum(axis=1)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), dtype=np.float32)


def _fetch(model: PathLike, file: str) -> str:
    if Path(model).is_dir():
        for path in (Path(model, file), Path(model, Path(file).name)):
            if path.is_file():
                return str(path)
        raise SinewError(f"{model}: the folder has no {file}")
    try:
        return str(need("huggingface_hub", "text").hf_hub_download(str(model), file))
    except (OSError, ValueError) as error:
        raise SinewError(f"cannot get {file} of the model {model}: {error}") from error


def _take(sentence: str, patterns: Mapping[str, float], default: float) -> tuple[str, float]:
    for pattern, value in patterns.items():
        rest, count = re.subn(rf"\b({pattern})\b", " ", sentence)
        if count:
            return rest, value
    return sentence, default


class Matcher:
    """Chooses among `actions`, such as `World.go_live()` gives. `phrases` adds descriptions of your own."""

    def __init__(
        self,
        actions: Iterable[str],
        *,
        phrases: Mapping[str, Iterable[str]] | None = None,
        threshold: float = DEFAULT_THRESHOLD,
        model: PathLike = DEFAULT_MODEL,
    ) -> None:
        # Of two names that read alike, the shorter is the plain one.
        named = [(action, text) for action in sorted(actions, key=len) for text in phrases_for(action)]
        named += [(action, text) for action, texts in (phrases or {}).items() for text in texts]
        if not named:
            raise SinewError("there are no actions to match")
        self._embed = Embedder(model)
        self._actions = [action for action, _ in named]
        self._vectors = self._embed([text for _, text in named])
        self._threshold = threshold

    def match(self, sentence: str) -> Match | None:
        """The nearest action, or `None` if none is as near as the threshold."""
        rest, pace = _take(sentence.lower(), PACES, 1.0)
        rest, direction = _take(rest, DIRECTIONS, 0.0)
        if not re.search(r"\w", rest):
            rest = sentence
        similarities = self._vectors @ self._embed([rest])[0]
        best = int(similarities.argmax())
        if similarities[best] < self._threshold:
            return None
        return Match(self._actions[best], min(float(similarities[best]), 1.0), pace, direction)
