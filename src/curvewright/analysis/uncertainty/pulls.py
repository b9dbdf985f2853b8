"""Residuals in standard deviations, set against the normal distribution that they should follow."""

import math
from dataclasses import dataclass

import numpy as np

from curvewright.analysis.uncertainty.study import Study
from curvewright.arrays import Floats, Indices
from curvewright.errors import InputError
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.observations import Noise
from curvewright.fitting.result import ErrorSource

_MOST_QUANTILES = 1500
_WIDEST = 8.0
_EXPECTED_SHARE = 0.95


@dataclass(frozen=True, eq=False)
class Pulls:
    x: Floats
    values: Floats
    rows: Indices
    """The table row of each, counted from 0."""
    meaning: str
    mean: float
    width: float
    """Their standard deviation."""
    edges: Floats
    counts: Floats
    """The histogram. Its outer bins take in whatever lies beyond them."""
    expected: Floats
    observed: Floats
    """The Q–Q plot. Of many points it keeps the tails whole, and thins the middle."""
    low: Floats
    high: Floats
    """Each ``observed`` should lie between these 95% of the time."""
    outputs: dict[str, Indices]
    """The places of each one's pulls, where the model has several."""


def pulls(study: Study) -> Pulls:
    from scipy.special import betaincinv, ndtri

    data, result = study.request.data, study.result
    with fitting_numerics():
        problem, values, scatter = study.locally_weighted(study.own_problem)
        cost = problem.cost
        scores = cost.pulls(values) if result.loss else cost.normal_scores(values)
        meaning = "residual / σ"
        if data.noise != Noise.GAUSSIAN:
            meaning = "quantile residual"
        elif result.error_source != ErrorSource.GIVEN:
            is_local = result.uneven or result.output_scatter
            scatter = scatter if scatter > 0 else np.sqrt(np.mean(scores**2))
            scores, meaning = (
                scores / scatter,
                "residual / local scatter" if is_local else "residual / scatter",
            )
        if data.covariance is not None:
            meaning = "decorrelated residual"
    if not np.isfinite(scores).all():
        raise InputError("There are no pulls: the curve is not finite, or meets every point.")
    count = len(scores)
    step = 1.0 if count < 40 else 0.5 if count < 1000 else 0.25 if count < 20_000 else 0.1
    half = math.ceil(np.clip(np.abs(scores).max(), 3, _WIDEST) / step - 0.5)
    edges = step * (np.arange(-half, half + 2) - 0.5)
    span = edges[0], edges[-1]
    counts = np.histogram(scores.clip(*span), len(edges) - 1, span)[0].astype(float)
    ranks = np.arange(count)
    if count > _MOST_QUANTILES:
        lower = np.unique(np.geomspace(1, count / 2, _MOST_QUANTILES // 2).astype(int)) - 1
        ranks = np.unique(np.r_[lower, count - 1 - lower])
    tail = (1 - _EXPECTED_SHARE) / 2
    low, high = (ndtri(betaincinv(ranks + 1, count - ranks, p)) for p in (tail, 1 - tail))
    return Pulls(
        data.x[0],
        scores,
        np.arange(count) if data.rows is None else data.rows,
        meaning,
        float(scores.mean()),
        float(scores.std()),
        edges,
        counts,
        ndtri((ranks + 0.625) / (count + 0.25)),
        np.sort(scores)[ranks],
        np.asarray(low, float),
        np.asarray(high, float),
        {name: data.outputs.get(n, np.arange(0)) for n, name in enumerate(result.model.outputs)},
    )
