"""A plain renderer, which makes footage of a character for a pose model to watch."""

import cv2
import numpy as np
from numpy.typing import NDArray

SIZE = 640
CAMERA, FOCAL_LENGTH = np.array([0, 1.0, 4.0]), 1150
LIGHT = np.array([0.3, 0.5, 0.81])
SKIN, SHIRT, TROUSERS, DARK, WALL = (140, 170, 225), (60, 60, 190), (120, 70, 40), (30, 30, 40), (215, 220, 220)


def surface_colours(rest: NDArray[np.float32]) -> NDArray[np.float64]:
    """A BGR colour for each triangle of a T-posed body, from where its centre is."""
    x, y, z = (np.abs(rest[:, 0]), rest[:, 1], rest[:, 2]) / rest[:, 1].max()
    is_hair = (y > 0.975) | ((y > 0.9) & (z < -0.01))
    parts = [is_hair | (y < 0.05), (y > 0.84) | (x > 0.2), y > 0.55]
    return np.select([part[:, None] for part in parts], [DARK, SKIN, SHIRT], TROUSERS).astype(np.float64)


def draw(corners: NDArray[np.float32], colours: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Paints `[triangles, 3, 3]` corners from the back to the front."""
    seen = corners - CAMERA
    normals = np.cross(seen[:, 1] - seen[:, 0], seen[:, 2] - seen[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    shaded = colours * (0.5 + 0.5 * (normals @ LIGHT).clip(0, 1))[:, None]
    pixels = (SIZE / 2 + FOCAL_LENGTH * seen[..., :2] * [1, -1] / -seen[..., 2:]).round().astype(np.int32)
    facing = np.flatnonzero((normals * seen[:, 0]).sum(axis=1) < 0)
    image = np.full((SIZE, SIZE, 3), WALL, dtype=np.uint8)
    for index in facing[np.argsort(seen[facing, :, 2].mean(axis=1))]:
        cv2.fillConvexPoly(image, pixels[index], shaded[index].tolist())
    return image
