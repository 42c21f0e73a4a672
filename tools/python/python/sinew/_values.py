"""Types and conversions that the other modules share."""

import importlib
import json
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sinew._native import SinewError

Floats = NDArray[np.float32]
PathLike = str | os.PathLike[str]


def to_json(value: object) -> str:
    """JSON for plain values, NumPy's and paths."""

    def plain(inner: object) -> object:
        if isinstance(inner, np.ndarray | np.generic):
            return inner.tolist()
        if isinstance(inner, os.PathLike):
            return os.fspath(inner)
        raise TypeError(f"a scene cannot hold a {type(inner).__name__}")

    try:
        return json.dumps(value, default=plain, allow_nan=False, separators=(",", ":"))
    except ValueError as error:
        raise SinewError(f"a scene's values must be finite and must not hold themselves: {error}") from None


def need(module: str, extra: str) -> Any:  # noqa: ANN401
    """Imports a module that an extra installs."""
    try:
        return importlib.import_module(module)
    except (ImportError, OSError) as error:
        raise SinewError(f"cannot import {module} ({error}); pip install 'sinew-engine[{extra}]'") from error
