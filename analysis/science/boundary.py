"""The boundary effect of a deficit matrix (the paper's appendix A), for many matrices at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from modelruns.science.intervals import Resampled, mean, resamples
from modelruns.science.steps import crossed

# The change in a deficit, in nats, by which the effect's slope is found.
NUDGE = 1e-4


def effect(matrices: np.ndarray, windows: Sequence[int], distances: Sequence[int], top: ArrayLike = 1) -> np.ndarray:
    """The mean over d of r(d − 1, d) − r(d + 1, d), for `matrices[..., window, distance]`.

    r is the residual of the power law w^−x1 + d^−x2 + x3, fitted to the matrix over its maximum. The d term
    and the intercept cancel in the difference, and on a full matrix x1 depends on the row means alone.
    `top` is what the maximum is scaled to.
    """
    windows, distances, usable = list(windows), list(distances), crossed(windows, distances)
    if not usable or len(windows) < 3:
        return np.full(matrices.shape[:-2], np.nan)
    with np.errstate(invalid="ignore"):
        scaled = matrices / matrices.max(axis=(-2, -1), keepdims=True) * np.expand_dims(top, (-2, -1))
    lengths = np.array(windows, float)
    residuals = scaled - (lengths ** -_exponent(scaled.mean(-1), lengths)[..., None])[..., None]
    columns = [distances.index(distance) for distance in usable]
    before, after = ([windows.index(distance + side) for distance in usable] for side in (-1, 1))
    return (residuals[..., before, columns] - residuals[..., after, columns]).mean(-1)


def effect_weights(values: np.ndarray, windows: Sequence[int], distance: int) -> np.ndarray:
    """How far the effect at one distance moves with each of `values[item, window]`. NaN is an empty cell."""
    counts = np.isfinite(values).sum(0)
    filled = counts > 0
    weights = np.zeros(values.shape)
    if filled.any():
        curve, nudges = mean(values, 0)[filled], NUDGE * np.eye(filled.sum())
        lengths = np.array(windows)[filled].tolist()
        higher, lower = effect(np.stack([curve + nudges, curve - nudges])[..., None], lengths, [distance])
        weights[:, filled] = (higher - lower) / (2 * NUDGE) / counts[filled]
    return weights * np.isfinite(values)


def _exponent(curves: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The x of the least-squares w^−x + c to each of `curves[..., window]`, by short Newton steps from 0."""

    def centred(rows: np.ndarray) -> np.ndarray:
        return rows - rows.mean(0)

    logs = np.log(lengths)[:, None]
    targets = centred(np.ascontiguousarray(curves.reshape(-1, len(lengths)).T))
    x = np.zeros(targets.shape[1])
    moving = np.flatnonzero(np.isfinite(targets).all(0))
    for _ in range(100):
        power = np.exp(-logs * x[moving])
        misfit, slope = centred(power) - targets[:, moving], centred(-logs * power)
        gradient = (misfit * slope).sum(0)
        curvature = (slope**2 + misfit * logs**2 * power).sum(0)
        reach = 0.1 + 0.25 * np.abs(x[moving])
        step = np.clip(-gradient / np.maximum(curvature, 1e-30), -reach, reach)
        x[moving] += step
        moving = moving[np.abs(step) > 1e-7]
        if not len(moving):
            break
    return x.reshape(curves.shape[:-1])


def resampled_effect(
    values: np.ndarray, windows: Sequence[int], distances: np.ndarray, *, seeds: bool = False
) -> tuple[Resampled, np.ndarray]:
    """The effect of `values[item, window, repeat]` averaged over repeats, and each repeat's own.

    Items are resampled within their distance, and the repeats too if they are `seeds`. NaN is an empty cell.
    """
    filled = np.isfinite(values).any(axis=(0, 2))
    values, windows = values[:, filled], np.array(windows)[filled].tolist()
    levels = np.unique(distances).tolist()
    repeats = values.shape[2]
    observed, drawn = [], []
    for level in levels:
        own = values[distances == level].transpose(0, 2, 1).astype(float)
        weights = resamples(len(own), level)
        observed.append(mean(own, 0))
        with np.errstate(invalid="ignore"):
            drawn.append(np.tensordot(weights, np.nan_to_num(own), 1) / np.tensordot(weights, np.isfinite(own), 1))
    matrices, resampled = np.stack(observed, -1), np.stack(drawn, -1)
    # Resampling adds noise, which raises a matrix's maximum. Scaled by that, the draws would vary too little.
    with np.errstate(invalid="ignore"):
        raised = mean(resampled.max(axis=(-2, -1), initial=0), 0) / matrices.max(axis=(-2, -1), initial=0)
    each, draws = effect(matrices, windows, levels), effect(resampled, windows, levels, raised)
    draws = (draws * resamples(repeats)).sum(-1) if seeds else mean(draws)
    freedom = int(np.isfinite(values).any(axis=(1, 2)).sum()) - len(levels)
    return Resampled(float(mean(each)), draws, freedom), each
