"""Curve fitting that needs no starting values, and says plainly when a fit is bad."""

from importlib import import_module
from typing import TYPE_CHECKING

from curvewright.version import __version__

if TYPE_CHECKING:
    from curvewright.analysis.analysed import Fit
    from curvewright.analysis.components import peak_table
    from curvewright.analysis.histogram import histogram
    from curvewright.api import error_by_degree, fit, simulate
    from curvewright.data.reading import read_tables
    from curvewright.errors import InputError
    from curvewright.experiments import fit_files, fit_global
    from curvewright.fitting.joint.shares import GlobalResult
    from curvewright.fitting.outputs import FitResults
    from curvewright.fitting.result import FitResult, Status
    from curvewright.modelling import compare, find_peaks, suggest

__all__ = [
    "Fit",
    "FitResult",
    "FitResults",
    "GlobalResult",
    "InputError",
    "Status",
    "__version__",
    "compare",
    "error_by_degree",
    "find_peaks",
    "fit",
    "fit_files",
    "fit_global",
    "histogram",
    "peak_table",
    "read_tables",
    "simulate",
    "suggest",
]

_HOMES = {
    "Fit": "analysis.analysed",
    "histogram": "analysis.histogram",
    "FitResult": "fitting.result",
    "InputError": "errors",
    "Status": "fitting.result",
    "fit": "api",
    "compare": "modelling",
    "find_peaks": "modelling",
    "suggest": "modelling",
    "peak_table": "analysis.components",
    "fit_files": "experiments",
    "fit_global": "experiments",
    "GlobalResult": "fitting.joint.shares",
    "FitResults": "fitting.outputs",
    "error_by_degree": "api",
    "simulate": "api",
    "read_tables": "data.reading",
}


def __getattr__(name: str) -> object:
    """Imports on first use, so that the window and ``--help`` do not wait for what they skip."""
    if name not in _HOMES:
        raise AttributeError(f"module 'curvewright' has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(f"curvewright.{_HOMES[name]}"), name)
    return found
