"""Frees what the search chose, so that the errors of the fit include the doubt about that choice.

The plainest shape that the data allow is often not the true one. A weak Voigt peak passes for a
Gaussian, whose area is a fifth too small. No wider error about that value is right for both
truths, so the value too must come from a fit that leaves the shape free.
"""

from dataclasses import replace

import numpy as np

from curvewright.analysis.peaks.peak_trials import EVIDENCE, Trial, TrialFitter
from curvewright.arrays import Floats
from curvewright.fitting.noise.selection import LEAST_COUNT
from curvewright.fitting.observations import Noise
from curvewright.models.catalogue import pieces

_VOIGT = "voigt"
_FURTHER_DEGREES = 2
"""One tilts the baseline under a peak, and the other bends it."""
_LOOSE = 0.5
"""Of an area. With a larger error, the peak has too much freedom to be fitted."""
_LOOSER = 1.5
"""Peaks that overlap may be loose already, which must not deny the rest their freedom."""
_APART = 2.0
"""In FWHM. Closer peaks hide the wings that tell their forms."""
_MATTERS = 1.1
"""The factor by which a freedom must widen the error of an area to be worth its parameters."""
_PURE = 0.05
"""A Lorentzian share so close to 0 or 1 leaves no difference between the two shapes."""
_CLEAR = 3.0
"""Standard deviations."""


def with_doubts(
    fitter: TrialFitter, trial: Trial, frees_shape: bool, frees_baseline: bool
) -> Trial:
    """Whether a freedom is given depends on its effect on the errors, not on its gain in χ²:
    giving it only where it gains would bring back the bias of choosing.
    """
    if not trial.layout.peaks:
        return trial
    is_usual = trial.layout.shape in (*pieces.USUAL_SHAPES, _VOIGT)
    mixed = _mixed(fitter, trial) if frees_shape else None
    if mixed and not is_usual and mixed.misfit > trial.misfit + EVIDENCE:
        mixed = None
    free = mixed or trial
    if frees_baseline:
        free = _bent(fitter, free) or free
    if mixed:
        free = _untied(fitter, free) or free
        free = _voigt(fitter, free) or free
    return free


def _mixed(fitter: TrialFitter, trial: Trial) -> Trial | None:
    """As pseudo-Voigt peaks, whose share may pass 0 or 1: held there, it would have no error."""
    layout = replace(trial.layout, is_mixture=False)
    return _firm(fitter, trial, fitter.fitted(layout.shaped(pieces.PSEUDO_VOIGT)))


def _bent(fitter: TrialFitter, trial: Trial) -> Trial | None:
    layout = trial.layout
    if layout.baseline in pieces.POLYNOMIALS:
        degree = pieces.POLYNOMIALS.index(layout.baseline)
        names = pieces.POLYNOMIALS[degree + 1 :][:_FURTHER_DEGREES][::-1]
    else:
        names = pieces.EXPONENTIALS[pieces.EXPONENTIALS.index(layout.baseline) + 1 :]
    for name in names:
        if bent := _firm(fitter, trial, fitter.on(layout, name, fitter.level_of(layout))):
            widening = _area_errors(fitter, bent) / _area_errors(fitter, trial)
            return bent if widening.max() > _MATTERS else None
    return None


def _untied(fitter: TrialFitter, trial: Trial) -> Trial | None:
    """Each clear peak that stands apart gets a form of its own. Faint ones follow the clearest."""
    layout = trial.layout
    if len(layout.peaks) < 2:
        return None
    errors = _shares(fitter, trial)
    centres, _, widths = np.transpose(layout.outlines)
    distances = np.abs(centres - centres[:, None]) / ((widths + widths[:, None]) / 2)
    is_clear = (errors < _LOOSE / 2) & (np.sort(distances)[:, 1] > _APART)
    own = frozenset(np.flatnonzero(is_clear).tolist())
    if (errors >= _LOOSE / 2).any():
        own -= {int(errors.argmin())}
    return _firm(fitter, trial, fitter.fitted(replace(layout, own_forms=own))) if own else None


def _voigt(fitter: TrialFitter, mixed: Trial) -> Trial | None:
    """If Voigt peaks fit better. A width near zero has no error, so it takes a clear lead."""
    if not _PURE < np.median([peak["eta"] for peak in mixed.layout.peaks]) < 1 - _PURE:
        return None
    trial = _firm(fitter, mixed, fitter.fitted(mixed.layout.shaped(_VOIGT)))
    if trial is None or trial.misfit > mixed.misfit:
        return None
    if trial.misfit < mixed.misfit - EVIDENCE:
        return trial
    scatter, values = trial.scatter, trial.problem.named(trial.point)
    names = fitter.written(trial.layout)[3][:-1]
    widths = [each[width] for each in names for width in ("sigma", "gamma")]
    errors = scatter * np.linalg.norm([trial.error_rows[name] for name in widths], axis=1)
    return trial if (np.abs([values[name] for name in widths]) > _CLEAR * errors).all() else None


def _firm(fitter: TrialFitter, before: Trial, freed: Trial | None) -> Trial | None:
    """None unless its peaks are all still peaks, and the freedom has made none of them loose."""
    if freed is None or len(freed.layout.peaks) < len(before.layout.peaks):
        return None
    if fitter.faults(freed.layout):
        return None
    # Where no counts are expected, the fit is pressed against zero, and that leaves no doubt.
    if fitter.data.noise == Noise.POISSON and freed.curve.min() < LEAST_COUNT:
        return None
    allowed = np.maximum(_LOOSE, _LOOSER * _shares(fitter, before))
    return freed if (_shares(fitter, freed) < allowed).all() else None


def _shares(fitter: TrialFitter, trial: Trial) -> Floats:
    """The relative error of each area."""
    areas = np.abs([peak.area for peak in trial.layout.geometries if peak])
    return _area_errors(fitter, trial) * trial.scatter / areas


def _area_errors(fitter: TrialFitter, trial: Trial) -> Floats:
    """Were the pulls' variance 1."""
    peaks = zip(trial.layout.geometries, fitter.written(trial.layout)[3], strict=False)
    rows = [
        peak.area_slopes @ np.array([trial.error_rows[names[name]] for name in peak.values])
        for peak, names in peaks
        if peak
    ]
    return np.asarray(np.linalg.norm(rows, axis=1))
