"""The user's work, as immutable values. An edit makes a new value and shares the rest."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from curvewright.analysis.settings import AnalysisSetup
from curvewright.analysis.simulation import NoiseSetup
from curvewright.arrays import Floats, Mask
from curvewright.data.options import ReadOptions
from curvewright.data.table import Column, Role, Table
from curvewright.fitting.request import DEFAULT_LEARNING_RATE
from curvewright.fitting.result import FitResult
from curvewright.models.model import Model
from curvewright.project.pages import PageSetup


@dataclass(frozen=True)
class Parameter:
    value: float | None = None
    """Where its slider stands. None until the user or a fit has set it."""
    fixed: bool = False
    low: float = -math.inf
    high: float = math.inf
    unit: str | None = None
    """The user's own unit, in place of the one inferred from the formula."""
    measured: tuple[float, float] | None = None
    """An outside measurement of it: a value and its standard deviation."""
    tie: str = ""
    """A formula of other parameters, which it follows instead of being fitted."""


@dataclass(frozen=True)
class ModelSetup:
    formula: str = ""
    """As typed, mistakes included."""
    entry: str = ""
    """The name of the catalogue entry that the formula came from, if it is unchanged."""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    """May hold names that the formula has lost, so that fixing a typo brings their values back."""
    solver: str = "auto"
    learning_rate: float = DEFAULT_LEARNING_RATE
    penalty: str | None = None
    alpha: float | None = None
    """None leaves it to cross-validation."""

    def parameter(self, name: str) -> Parameter:
        return self.parameters.get(name, Parameter())


class ErrorKind(StrEnum):
    AUTOMATIC = "automatic"
    """Whichever kind suits the ±Y column: see ``error_inputs.error_kind``."""
    NONE = "none"
    COLUMN = "column"
    """The ±Y column holds standard deviations. Without such a column, this is ``NONE``."""
    TOLERANCES = "tolerances"
    """The ±Y column weighs the points, but makes no claim about χ²."""
    REPLICATES = "replicates"
    """The ±Y column is the SD or SEM of replicates. It is drawn and pooled, but weighs nothing."""
    OF_CURVE = "of-curve"
    """The ±Y column was worked out from each measured y, and is taken from the curve instead."""
    CONSTANT = "constant"
    PERCENT = "percent"
    CONSTANT_PLUS_PERCENT = "constant-plus-percent"
    """The two are added, as in a meter's data sheet."""
    COVARIANCE = "covariance"
    """The data set's covariance matrix."""
    POISSON = "poisson"
    BINOMIAL = "binomial"


FROM_COLUMN = (ErrorKind.COLUMN, ErrorKind.TOLERANCES, ErrorKind.REPLICATES, ErrorKind.OF_CURVE)
"""The kinds that need a ±Y column."""
FROM_SCATTER = (ErrorKind.NONE, ErrorKind.TOLERANCES, ErrorKind.REPLICATES)
WITH_PERCENT = (ErrorKind.PERCENT, ErrorKind.CONSTANT_PLUS_PERCENT)


@dataclass(frozen=True)
class ErrorSetup:
    kind: ErrorKind = ErrorKind.AUTOMATIC
    constant: float = 1.0
    percent: float = 1.0
    rescale: bool = False
    """Whether to multiply the parameters' errors by √(χ²/dof)."""
    use_x: bool = True
    """Whether a ±X column counts in the fit, where it can."""
    shared_offset: float = 0.0
    shared_percent: float = 0.0
    """These two are the standard deviations of a shift and a factor common to all the points."""
    loss: str | None = None
    """A robust loss. It waits while it does not go with the kind."""
    trials: float = 1.0
    """For binomial noise, while no column has that role."""
    constant_typed: bool | None = None
    """False while ``constant`` is only suggested by the scatter, and True once it is typed."""
    replicates: float | None = None
    """How many each mean has, while no column says so."""
    weights: str | None = None
    """As in ``FitRequest``. They have no effect while the points have a σ."""
    bin_width: float = 0.0
    averaged_width: float = 0.0
    """Of a histogram: the step of its X column, and how much of x the model is averaged over."""

    @property
    def awaits_constant(self) -> bool:
        has_constant = self.kind in (ErrorKind.CONSTANT, ErrorKind.CONSTANT_PLUS_PERCENT)
        return has_constant and self.constant_typed is False


@dataclass(frozen=True, eq=False)
class Covariance:
    """Of the Y column."""

    matrix: Floats
    places: Floats
    """For each row of the table, its row in the matrix. NaN for one that was added since."""
    source: str = ""

    @cached_property
    def digest(self) -> str:
        return Column("", self.matrix.ravel()).digest + Column("", self.places).digest


@dataclass(frozen=True)
class HoldOut:
    """How the model is tested on points that it has not seen."""

    share: float = 0.0
    """Of the points, which the fit then leaves out."""
    seed: int = 0
    folds: int = 5
    """For cross-validation among the rest."""


@dataclass(frozen=True)
class Truth:
    """The curve that simulated data were drawn from."""

    model: Model
    values: Mapping[str, float]
    columns: tuple[str, ...]
    """The names of its X columns, and then of its Y."""
    noise: NoiseSetup


@dataclass(frozen=True)
class FigureSetup:
    """How the plot looks, on the screen and in an export."""

    log_x: bool = False
    log_y: bool = False
    x_range: tuple[float, float] | None = None
    """In the data's units, also on a log axis. None shows everything."""
    y_range: tuple[float, float] | None = None
    residuals: bool = True
    band: bool = True
    prediction_band: bool = False
    components: bool = True
    """Whether each peak or other term of a sum is drawn too."""
    candidates: bool = True
    """Whether the screen shows the curves that a random or grid search tried."""
    view: str = ""
    """Which plot of several X or Y columns is shown: see ``overview.views_of``."""


@dataclass(frozen=True, eq=False)
class FitRecord:
    """A finished fit, with what is needed to go back to it."""

    result: FitResult
    fingerprint: str
    """Of everything that the fit depended on: see ``inputs.fingerprint``."""
    model: ModelSetup
    """With the guess that the fit started from."""
    errors: ErrorSetup
    fit_range: tuple[float, float] | None
    excluded: Mask | None
    roles: tuple[Role, ...]
    hold_out: HoldOut = HoldOut()
    further: tuple[FitResult, ...] = ()
    """One for each further Y column, in the table's order."""


@dataclass(frozen=True, eq=False)
class Pin:
    """A fit that is kept on the plot, to be compared with others."""

    title: str
    record: FitRecord
    look: int = 0
    """Chooses its colour and dashes, which it keeps when others are unpinned."""


@dataclass(frozen=True)
class Computed:
    """How a column follows from others: by a formula, or as the error of such a column."""

    formula: str = ""
    carries_errors: bool = True
    """Whether a column of propagated errors goes with it, where its inputs have errors."""
    sigma_of: str = ""


@dataclass(frozen=True)
class Sharing:
    """A data set's part in the global fit. ``sharing.restamped`` keeps it up to date."""

    names: tuple[str, ...]
    """The parameters that are ticked as shared. The formula may have lost them."""
    in_effect: tuple[str, ...] = ()
    stamp: str = ""
    """A fingerprint of all the members."""


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str = ""
    table: Table = field(default_factory=lambda: Table(()))
    roles: tuple[Role, ...] = ()
    """One for each column."""
    source: str = ""
    """The path of the file that the table was read from."""
    excluded: Mask | None = None
    """True for each row that the user has left out. None if there are none."""
    fit_range: tuple[float, float] | None = None
    """Of the first X column, ends included."""
    errors: ErrorSetup = ErrorSetup()
    model: ModelSetup = ModelSetup()
    fits: tuple[FitRecord, ...] = ()
    """Oldest first."""
    shown_fit: int | None = None
    """An index into ``fits``."""
    figure: FigureSetup = FigureSetup()
    computed: Mapping[str, Computed] = field(default_factory=dict)
    """By column name. The table holds their values, which every edit keeps up to date."""
    sigmas: Mapping[str, str] = field(default_factory=dict)
    """The column that holds a column's errors, remembered while the two have no role."""
    read_options: ReadOptions = field(default_factory=ReadOptions)
    source_table: int = 0
    """Which of the source's tables this is."""
    names_in_source: Mapping[str, str] = field(default_factory=dict)
    """What the source calls a renamed column. Empty for a column that the user added."""
    covariance: Covariance | None = None
    analyses: AnalysisSetup = field(default_factory=AnalysisSetup)
    hold_out: HoldOut = HoldOut()
    truth: Truth | None = None
    pins: tuple[Pin, ...] = ()
    sharing: Sharing | None = None
    pages: Mapping[str, PageSetup] = field(default_factory=dict)
    """How each plot is exported, by its name: see ``pages.page_for``."""

    @property
    def shared(self) -> tuple[str, ...]:
        """Empty unless it is fitted together with others."""
        return self.sharing.in_effect if self.sharing else ()

    def unlike(self, other: "Dataset") -> bool:
        """Whether its X or its Y is in another unit."""
        pairs = ((self.column(role), other.column(role)) for role in (Role.X, Role.Y))
        return any(a and b and a.unit and b.unit and a.unit != b.unit for a, b in pairs)

    def columns(self, role: Role) -> tuple[Column, ...]:
        pairs = zip(self.table.columns, self.roles, strict=True)
        return tuple(column for column, own_role in pairs if own_role == role)

    def column(self, role: Role) -> Column | None:
        return next(iter(self.columns(role)), None)

    @property
    def record(self) -> FitRecord | None:
        """The fit on show, which may be out of date."""
        return None if self.shown_fit is None else self.fits[self.shown_fit]


@dataclass(frozen=True)
class BatchRow:
    """What a batch keeps of one fit."""

    name: str
    path: str
    """Empty for a Y column."""
    message: str
    status: str = ""
    """Empty if it could not be fitted at all."""
    doubtful: bool = False
    values: Mapping[str, float] = field(default_factory=dict)
    errors: Mapping[str, float] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    chi2: float = math.nan
    dof: float = 0
    p_value: float | None = None
    formula: str = ""
    fingerprint: str = ""


@dataclass(frozen=True, eq=False)
class Batch:
    setup: Dataset
    """As it was when the batch ran. For files, its table has no rows."""
    rows: tuple[BatchRow, ...]
    total: int
    """More than the rows, if it was stopped."""


@dataclass(frozen=True, eq=False)
class Document:
    datasets: tuple[Dataset, ...] = (Dataset(),)
    """Never empty."""
    active: int = 0
    overlay: bool = False
    """Whether the plot shows the other data sets too."""
    batch: Batch | None = None

    @property
    def dataset(self) -> Dataset:
        return self.datasets[self.active]

    def with_dataset(self, dataset: Dataset) -> "Document":
        """In the place of the active one."""
        before, after = self.datasets[: self.active], self.datasets[self.active + 1 :]
        return replace(self, datasets=(*before, dataset, *after))
