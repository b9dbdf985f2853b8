"""Curve fitting that needs no starting values, and says plainly when a fit is bad."""

from importlib import import_module
from typing import TYPE_CHECKING

from curvewright.version import __version__

if TYPE_CHECKING:
    from curvewright.analysis.analysed import Fit
    from curvewright.analysis.histogram import histogram
    from curvewright.analysis.peaks.components import components, peak_table
    from curvewright.api.fits import error_by_degree, fit, simulate
    from curvewright.api.many_runs import fit_files, fit_global
    from curvewright.api.modelling import compare, find_peaks, suggest
    from curvewright.api.projects import open_project
    from curvewright.api.results import results_table
    from curvewright.data.reading import read_tables
    from curvewright.errors import InputError
    from curvewright.fitting.member_results import FitResults, GlobalResult
    from curvewright.fitting.result import FitResult, Status
    from curvewright.wording.console import show
    from curvewright.wording.rounding import quantity

__all__ = [
    "Fit",
    "FitResult",
    "FitResults",
    "GlobalResult",
    "InputError",
    "Status",
    "__version__",
    "compare",
    "components",
    "error_by_degree",
    "find_peaks",
    "fit",
    "fit_files",
    "fit_global",
    "histogram",
    "open_project",
    "peak_table",
    "quantity",
    "read_tables",
    "results_table",
    "show",
    "simulate",
    "suggest",
]

_HOMES = {
    "Fit": "analysis.analysed",
    "histogram": "analysis.histogram",
    "FitResult": "fitting.result",
    "InputError": "errors",
    "Status": "fitting.result",
    "fit": "api.fits",
    "compare": "api.modelling",
    "find_peaks": "api.modelling",
    "suggest": "api.modelling",
    "peak_table": "analysis.peaks.components",
    "components": "analysis.peaks.components",
    "quantity": "wording.rounding",
    "open_project": "api.projects",
    "results_table": "api.results",
    "fit_files": "api.many_runs",
    "fit_global": "api.many_runs",
    "GlobalResult": "fitting.member_results",
    "FitResults": "fitting.member_results",
    "error_by_degree": "api.fits",
    "simulate": "api.fits",
    "show": "wording.console",
    "read_tables": "data.reading",
}


def __getattr__(name: str) -> object:
    """Imports on first use, so that the window and ``--help`` do not wait for what they skip."""
    if name not in _HOMES:
        raise AttributeError(f"module 'curvewright' has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(f"curvewright.{_HOMES[name]}"), name)
    return found
