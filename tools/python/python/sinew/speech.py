"""Speech to text with Whisper. It needs the `speech` extra."""

import numpy as np

from sinew._native import SinewError
from sinew._values import Floats, PathLike, need

DEFAULT_MODEL = "openai/whisper-base"
RATE = 16_000
# Whisper makes up words for silence, so audio that never reaches this level is not given to it.
SILENCE = 0.01
LONGEST_SECONDS = 30
MAX_TOKENS = 64


def read_audio(path: PathLike) -> Floats:
    """A sound file as one channel at Whisper's rate."""
    soundfile = need("soundfile", "speech")
    try:
        samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise SinewError(f"{path}: cannot be read as sound: {error.error_string}") from error
    return np.asarray(need("soxr", "speech").resample(samples.mean(axis=1), rate, RATE), dtype=np.float32)


def record_audio(seconds: float) -> Floats:
    """So many seconds from the default microphone."""
    sounddevice = need("sounddevice", "speech")
    try:
        samples = sounddevice.rec(round(seconds * RATE), samplerate=RATE, channels=1, dtype="float32", blocking=True)
    except sounddevice.PortAudioError as error:
        raise SinewError(f"cannot record from the microphone: {error}") from error
    return np.asarray(samples[:, 0], dtype=np.float32)


class Transcriber:
    """A Whisper model, by its name on Hugging Face or from a folder."""

    def __init__(self, model: PathLike = DEFAULT_MODEL, *, language: str = "en") -> None:
        need("torch", "speech")
        transformers = need("transformers", "speech")
        try:
            self._processor = transformers.WhisperProcessor.from_pretrained(model)
            self._model = transformers.WhisperForConditionalGeneration.from_pretrained(model)
        except (OSError, ValueError) as error:
            raise SinewError(f"cannot load the speech model {model}: {error}") from error
        self._options = {"language": language} if self._model.generation_config.is_multilingual else {}

    def __call__(self, samples: Floats) -> str:
        """What is said in one channel of sound at 16 kHz."""
        if len(samples) > LONGEST_SECONDS * RATE:
            raise SinewError(f"a spoken command must be shorter than {LONGEST_SECONDS} s")
        if np.abs(samples).max(initial=0) < SILENCE:
            return ""
        heard = self._processor(samples, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True)
        tokens = self._model.generate(**heard, max_new_tokens=MAX_TOKENS, **self._options)
        return str(self._processor.batch_decode(tokens, skip_special_tokens=True)[0]).strip()
