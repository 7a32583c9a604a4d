"""The problems of cuts.py, as arrays of shape (depth, height, width, channels)."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.ndimage import zoom

Array = Any


@dataclass(frozen=True)
class Problem:
    costs: Array  # A channel for each label.
    weights: Array  # A channel for each step: right, down and, in a volume, deeper.
    pairs: Array  # (1, 1, labels, labels)

    def save(self, folder: Path) -> None:
        for name, values in vars(self).items():
            np.save(folder / f"{name}.npy", values)

    @staticmethod
    def load(folder: Path) -> "Problem":
        return Problem(*(np.load(folder / f"{name}.npy") for name in ("costs", "weights", "pairs")))

    def energy(self, labels: Array) -> float:
        total = np.take_along_axis(self.costs, labels[..., None], -1).sum(dtype="f8")
        for step in range(self.weights.shape[-1]):
            lower, upper = _ends(step)
            pairs = self.pairs[0, 0][labels[lower], labels[upper]]
            total += (self.weights[..., step][lower] * pairs).sum(dtype="f8")
        return float(total)


def _ends(step: int) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    before = (slice(None),) * (2 - step)
    return (*before, slice(None, -1)), (*before, slice(1, None))


def _squared_distances(image: Array) -> Array:
    """To the next pixel along each step; infinite where there is none."""
    distances = np.full((*image.shape[:3], 2 if len(image) == 1 else 3), np.inf, "f4")
    for step in range(distances.shape[-1]):
        lower, upper = _ends(step)
        distances[..., step][lower] = np.square(image[lower] - image[upper]).sum(-1)
    return distances


def _two_labels(image: Array, costs: list[Array], smoothness: float) -> Problem:
    distances = _squared_distances(image)
    weights = smoothness * np.exp(-distances / (2 * distances[np.isfinite(distances)].mean()))
    potts = 1 - np.eye(2, dtype="f4")
    return Problem(np.stack(costs, -1).astype("f4"), weights.astype("f4"), potts[None, None])


def noisy_blobs(*shape: int) -> Problem:
    """Blobs about 32 pixels across, under noise as strong as their contrast."""
    random = np.random.default_rng(0)
    coarse = random.standard_normal([max(1, length // 32) for length in shape])
    blobs = zoom(coarse, np.divide(shape, coarse.shape), order=1) > 0
    image = (blobs + random.standard_normal(shape)).astype("f4")
    return _two_labels(
        image[..., None], [image**2 / 2, (image - 1) ** 2 / 2], 2 / (1 + (shape[0] > 1))
    )


def photograph(images: Path, name: str, width: int, height: int) -> Problem:
    """A resized GrabCut image, with a Gaussian fitted to each label's scribbles."""
    image = cv2.imread(str(images / f"grabcut/images/{name}.png"))
    strokes = cv2.imread(str(images / f"grabcut/scribbles/{name}.png"), cv2.IMREAD_GRAYSCALE)
    resized = cv2.resize(image, (width, height), interpolation=cv2.INTER_CUBIC).astype("f4")[None]
    costs = []
    for label in (1, 2):
        colours = image[strokes == label].astype("f4")
        covariance = (np.cov(colours.T) + 25 * np.eye(3)).astype("f4")
        gaps = resized - colours.mean(0)
        distances = (gaps @ np.linalg.inv(covariance) * gaps).sum(-1)
        costs.append((distances + np.log(np.linalg.det(covariance))) / 2)
    return _two_labels(resized, costs, 50)


def stereo(images: Path, name: str, power: int = 1) -> Problem:
    """The Middlebury energy. Venus's own has power 2; with 1, its pair costs are a metric."""
    labels, exponent, most = (16, 1, 765) if name == "tsukuba" else (20, 2, 256)
    left, right = (
        cv2.imread(str(images / f"stereo/{name}/{side}.png")).astype("i4")[None]
        for side in ("left", "right")
    )

    def distance(values: Array, image: Array, columns: slice) -> Array:
        padded = np.pad(image, ((0, 0), (0, 0), (1, 1), (0, 0)), "edge")
        near = np.stack([image, (image + padded[:, :, :-2]) // 2, (image + padded[:, :, 2:]) // 2])
        return abs(values - values.clip(near.min(0)[:, :, columns], near.max(0)[:, :, columns]))

    costs = np.full((*left.shape[:3], labels), most, "i4")
    for shift in range(labels):
        ours, theirs = slice(shift, None), slice(None, left.shape[2] - shift)
        gaps = np.minimum(
            distance(left[:, :, ours], right, theirs), distance(right[:, :, theirs], left, ours)
        )
        costs[:, :, ours, shift] = np.minimum((gaps**exponent).sum(-1), most)
    jumps = abs(np.subtract.outer(range(labels), range(labels))) ** power
    pairs = 20 * np.minimum(jumps, 2) if name == "tsukuba" else 50 * np.minimum(jumps, 7)
    weights = 1 + (_squared_distances(left) < (192 if name == "tsukuba" else 0))
    return Problem(costs, weights.astype("i4"), pairs.astype("i4")[None, None])
