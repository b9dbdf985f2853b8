"""The tab of each analysis. The window imports this when the first one is opened."""

from curvewright.analysis.settings import Analysis
from curvewright.gui.analyses.analysis_tab import AnalysisTab
from curvewright.gui.analyses.calibration_tab import CalibrationTab
from curvewright.gui.analyses.derived_tab import DerivedTab
from curvewright.gui.analyses.difference_tab import DifferenceTab
from curvewright.gui.analyses.interval_tabs import (
    BootstrapTab,
    ContourTab,
    LandscapeTab,
    MinosTab,
    PullsTab,
)
from curvewright.gui.analyses.overfitting import OverfittingTab
from curvewright.gui.analyses.regression_tabs import CoefficientsTab

Tab = AnalysisTab | OverfittingTab
TABS: dict[Analysis, type[Tab]] = {
    Analysis.INTERVALS: MinosTab,
    Analysis.CONTOURS: ContourTab,
    Analysis.LANDSCAPE: LandscapeTab,
    Analysis.BOOTSTRAP: BootstrapTab,
    Analysis.PULLS: PullsTab,
    Analysis.CALIBRATION: CalibrationTab,
    Analysis.DERIVED: DerivedTab,
    Analysis.OVERFITTING: OverfittingTab,
    Analysis.COEFFICIENTS: CoefficientsTab,
    Analysis.DIFFERS: DifferenceTab,
}
