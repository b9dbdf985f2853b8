"""Any set of features, built twice: as a project by its edits, and as a cost written by hand.

The cost by hand has every nuisance as an ordinary parameter, and SciPy minimises it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq, least_squares
from scipy.special import xlogy

from curvewright.data.reading import read_tables
from curvewright.data.table import Role
from curvewright.project import inputs, runs
from curvewright.project.edits import (
    column_edits,
    error_edits,
    fit_edits,
    plot_edits,
    regression_edits,
    role_edits,
    sharing_edits,
)
from curvewright.project.opening import dataset_from
from curvewright.project.state import Covariance, ErrorKind, HoldOut, Source
from curvewright.project.table import layout
from tests.building import refitted, together

KINDS = {
    "no errors": ErrorKind.NONE,
    "tolerances": ErrorKind.TOLERANCES,
    "percent": ErrorKind.PERCENT,
    "covariance": ErrorKind.COVARIANCE,
    "poisson": ErrorKind.POISSON,
    "binomial": ErrorKind.BINOMIAL,
}
FEATURES = [
    *KINDS,
    *("x errors", "shared errors", "robust", "rescale", "outside value"),
    *("tie", "lock", "limit", "exclusion", "range", "hold-out"),
    *("several x", "several y", "computed", "penalty", "peak", "global"),
]
COUNT, TRIALS, SIGMA_X, ALPHA = 28, 600, 0.15, 0.01
TRUE = {"A": 200.0, "k": 0.8, "c": 40.0, "x0": 4.0, "g": 9.0}
T = np.linspace(0, 9, COUNT)
U = np.cos(5.0 * np.arange(COUNT))
CORRELATION = 0.5 ** np.abs(np.subtract.outer(*[np.arange(COUNT)] * 2))


@dataclass
class Solution:
    values: list[dict[str, float]]
    """One for each run."""
    covariance: list[np.ndarray]
    """Of ``Case.names``, with the errors of the points taken as true."""
    cost: float
    dof: int


class Case:
    def __init__(self, *features):
        self.features = set(features)
        self.curves, self.y_scatter = {}, 1.0
        """By run: the fitted curve, which a percentage is of."""
        self.per_count = 1 / TRIALS if "binomial" in self else 1.0
        self.names = ["A", "k", "c"] + ["x0"] * ("peak" in self) + ["g"] * ("several x" in self)

    def __contains__(self, feature):
        return feature in self.features

    @property
    def formula(self):
        shape = "A*exp(-0.8*t) + k*t" if "penalty" in self else "A*exp(-k*t)"
        shape = "A*exp(-(t - x0)^2/(2*k^2))" if "peak" in self else shape
        text = f"{shape} + c" + " + g*u" * ("several x" in self)
        return f"({text})/{TRIALS}" if "binomial" in self else text

    def curve(self, p, t, u):
        """In counts."""
        if "peak" in self:
            shape = p["A"] * np.exp(-((t - p["x0"]) ** 2) / (2 * p["k"] ** 2))
        elif "penalty" in self:
            shape = p["A"] * np.exp(-0.8 * t) + p["k"] * t
        else:
            shape = p["A"] * np.exp(-p["k"] * t)
        return shape + p["c"] + (p["g"] * u if "several x" in self else 0)

    def measured(self, run):
        """y and its σ. The scatter is a little more than σ says, so that rescaling shows."""
        mean = self.curve(TRUE, T, U)
        sigma = np.full(COUNT, 9.0) if "no errors" in self else np.sqrt(mean).round(2)
        y = (mean + 1.3 * sigma * np.random.default_rng(run).normal(size=COUNT)).round()
        y[20] += 50 * ("robust" in self)
        return y, sigma

    def write(self, folder, run):
        factor = 2 if "computed" in self else 1
        (y, sigma), (other, _) = self.measured(run), self.measured(run + 1)
        columns = [T, factor * y, factor * sigma, SIGMA_X + 0 * T, U, other, sigma]
        header, path = "t,y,y_err,t_err,u,v,v_err", folder / f"run{run}.csv"
        np.savetxt(path, np.column_stack(columns), "%.17g", ",", header=header, comments="")
        return path

    def dataset(self, folder, run):
        path = self.write(folder, run)
        dataset = dataset_from(read_tables(path)[0], path.name, Source(str(path)))

        def with_role(name, role, **how):
            return role_edits.set_role(dataset, layout.names_of(dataset).index(name), role, **how)

        if "several x" in self:
            dataset = with_role("u", Role.X, another=True)
        if "several y" in self:
            dataset = with_role("v", Role.FURTHER_Y)
        dataset = self._with_errors(dataset, run)
        if "computed" in self:
            dataset = column_edits.add_computed(dataset, "y/2", "half", role=Role.Y)
        if "computed" in self and self.features & {"poisson", "binomial"}:
            dataset = self._with_errors(dataset, run)  # It is the halves that are counts.
        if "exclusion" in self:
            dataset = plot_edits.set_rows_excluded(dataset, np.array([2, 11]), True)
        if "range" in self:
            dataset = plot_edits.set_fit_range(dataset, (0.2, 8.2))
        if "hold-out" in self:
            dataset = regression_edits.with_hold_out(dataset, HoldOut(0.2, 3))
        return self._with_model(dataset)

    def _with_errors(self, dataset, run):
        kind = next((KINDS[each] for each in KINDS if each in self), ErrorKind.COLUMN)
        if kind == ErrorKind.COVARIANCE:
            sigma = self.measured(run)[1] * (2 if "computed" in self else 1)
            matrix = Covariance(CORRELATION * np.outer(sigma, sigma), np.arange(float(COUNT)))
            dataset = error_edits.with_covariance(dataset, matrix)
        return fit_edits.with_errors(
            dataset,
            kind=kind,
            percent=12,
            trials=TRIALS,
            use_x="x errors" in self,
            shared_offset=3 * self.per_count * ("shared errors" in self),
            shared_percent=4 * ("shared errors" in self),
            loss="cauchy" if "robust" in self else None,
            rescale="rescale" in self,
        )

    def _with_model(self, dataset):
        dataset = fit_edits.with_formula(dataset, self.formula)
        if "outside value" in self:
            dataset = error_edits.with_measurement(dataset, "k", (0.7, 0.05))
        if "tie" in self:
            dataset = fit_edits.with_tie(dataset, "c", "A/5 + k")
        if "lock" in self:
            dataset = fit_edits.with_lock(fit_edits.with_values(dataset, {"A": 190}), "A", True)
        if "limit" in self:
            dataset = fit_edits.with_limits(dataset, "k", 0.1, 0.66)
        return fit_edits.with_penalty(dataset, "ridge", ALPHA) if "penalty" in self else dataset

    def fitted(self, folder):
        """Raises ``InputError``."""
        if "global" not in self:
            dataset = self.dataset(folder, 0)
            return runs.with_run(dataset, runs.fitted(dataset))
        project = together(self.dataset(folder, 0), self.dataset(folder, 1))
        project = sharing_edits.with_shared(project, "k", True)
        return refitted(project)

    @cached_property
    def included(self):
        keep = (T > 0.2) & (T < 8.2) if "range" in self else np.ones(COUNT, bool)
        keep[[2, 11]] &= "exclusion" not in self
        return keep

    def seen(self, dataset):
        """Which points are held out is the product's choice, but not how many."""
        if "hold-out" not in self:
            return self.included
        held = inputs.held_out_rows(dataset)
        assert (held & self.included).sum() == held.sum() == round(0.2 * self.included.sum())
        return self.included & ~held

    def solved(self, runs, keep, scatter=1.0, held=None, start=TRUE):
        """``scatter`` weighs outside knowledge and sets a robust loss. ``held`` is of run 0."""
        if self.finds_y_scatter and held is None:

            def excess(size):
                self.y_scatter = size
                found = self._solved(runs, keep, scatter, held, start)
                return found.cost - found.dof

            excess(brentq(excess, 0.1, 30, xtol=1e-7))
        found = self._solved(runs, keep, scatter, held, start)
        if "percent" in self and "penalty" not in self and held is None:
            for _ in range(8):
                self.curves |= {
                    r: self.curve(p, T, U) for r, p in zip(runs, found.values, strict=True)
                }
                found = self._solved(runs, keep, scatter, held, found.values[0])
        return found

    def _solved(self, runs, keep, scatter, held, start):
        held = {(runs[0], name): value for name, value in (held or {}).items()}
        held = {self._key(*key): value for key, value in held.items()}
        starts = {self._key(run, name): start[name] for run in runs for name in self.free}
        starts = {key: value for key, value in starts.items() if key not in held}
        own = len(starts)
        nuisances = ["offset", "scale"] * ("shared errors" in self)
        nuisances += list(range(keep.sum())) * ("x errors" in self)
        starts |= {(run, name): 0.0 for run in runs for name in nuisances}
        limited = [key[1] == "k" and "limit" in self for key in starts]
        box = np.where(limited, 0.1, -np.inf), np.where(limited, 0.66, np.inf)

        def unpacked(vector, run):
            known = dict(zip(starts, vector, strict=True)) | held
            p = {name: value for (owner, name), value in known.items() if owner in (run, None)}
            p |= {"A": 190.0} if "lock" in self else {}
            return p | ({"c": p["A"] / 5 + p["k"]} if "tie" in self else {})

        def residuals(vector, about=None):
            parts = []
            for run in runs:
                p, centre = unpacked(vector, run), about is not None and unpacked(about, run)
                parts.append(self._residuals(p, run, keep, scatter, centre))
                if "outside value" in self and run == runs[0]:
                    parts.append([scatter * (p["k"] - 0.7) / 0.05])
            return np.concatenate(parts)

        first = np.clip(list(starts.values()), *box)
        tight = {"x_scale": "jac", "xtol": 1e-12, "ftol": 1e-12}
        best = least_squares(residuals, first, bounds=box, **tight).x if len(first) else first
        inverse = np.linalg.pinv(slopes(lambda vector: residuals(vector, best), best))
        roots = [
            slopes(lambda v, run=run: np.array([*map(unpacked(v, run).get, self.names)]), best)
            @ inverse
            for run in runs
        ]
        values = [{name: unpacked(best, run)[name] for name in self.names} for run in runs]
        misses = residuals(best)[: keep.sum() if "penalty" in self else None]
        dof = len(runs) * keep.sum() + ("outside value" in self) - own
        return Solution(values, [root @ root.T for root in roots], float(misses @ misses), dof)

    @property
    def finds_y_scatter(self):
        return "x errors" in self and bool(self.features & {"no errors", "tolerances"})

    @property
    def free(self):
        taken = {"A": "lock", "c": "tie"}
        return [name for name in self.names if taken.get(name) not in self]

    def _key(self, run, name):
        return (None if name == "k" else run, name)

    def _mean(self, p, keep):
        shifts = np.array([p.get(row, 0.0) for row in range(keep.sum())])
        curve = self.curve(p, T[keep] + SIGMA_X * shifts, U[keep])
        return curve * (1 + 0.04 * p.get("scale", 0)) + 3 * p.get("offset", 0), shifts

    def variance(self, mean):
        """Of a count."""
        return mean * (1 - mean / TRIALS) if "binomial" in self else mean

    def sigma(self, run):
        y, sigma = self.measured(run)
        if "percent" in self:
            return 0.12 * self.curves.get(run, y)
        return self.y_scatter * (np.ones(COUNT) if "no errors" in self else sigma)

    def _residuals(self, p, run, keep, scatter, centre):
        """About a ``centre``, their slopes are the roots of the Fisher information."""
        y, sigma, (mean, shifts) = self.measured(run)[0][keep], self.sigma(run), self._mean(p, keep)
        pulls = (y - mean) / sigma[keep]
        if "covariance" in self:
            pulls = np.linalg.solve(np.linalg.cholesky(CORRELATION[np.ix_(keep, keep)]), pulls)
        elif self.features & {"poisson", "binomial"}:
            rest = xlogy(TRIALS - y, (TRIALS - y) / (TRIALS - mean))
            half = xlogy(y, y / mean) + (rest if "binomial" in self else mean - y)
            pulls = np.sign(y - mean) * np.sqrt(2 * np.abs(half))
            if centre:
                pulls = (y - mean) / np.sqrt(self.variance(self._mean(centre, keep)[0]))
        parts = [pulls, shifts] if "x errors" in self else [pulls]
        if "robust" in self and not centre:
            reduced = sum(each**2 for each in parts) / (2.385 * scatter) ** 2 + 1e-300
            parts = [each * np.sqrt(np.log1p(reduced) / reduced) for each in parts]
        parts.append([scatter * p[name] for name in ("offset", "scale") if name in p])
        if "penalty" in self:
            for name, term in {"A": np.exp(-0.8 * T), "k": T, "g": U}.items():
                spread = np.sqrt(np.cov(term[keep], aweights=sigma[keep] ** -2.0, bias=True))
                parts.append([np.sqrt(ALPHA) * spread * p.get(name, 0)])
        return np.concatenate(parts)


def slopes(function, point):
    steps = np.diag(1e-5 * np.maximum(np.abs(point), 0.1))
    columns = [(function(point + h) - function(point - h)) / (2 * h.max()) for h in steps]
    return np.array(columns).T.reshape(len(function(point)), len(point))
