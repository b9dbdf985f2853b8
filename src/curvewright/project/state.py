"""The user's work, as immutable values. An edit makes a new value and shares the rest.

A project holds tables, fits and figures, which refer to one another by id. Within a table, a
column goes by its name.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from uuid import uuid4

from curvewright.analysis.settings import AnalysisSetup
from curvewright.analysis.simulation import NoiseSetup
from curvewright.arrays import Floats, Indices
from curvewright.data.curves import name_of_replicates
from curvewright.data.options import ReadOptions
from curvewright.data.table import Column, Role, Table
from curvewright.fitting.request import DEFAULT_LEARNING_RATE
from curvewright.fitting.result import FitResult
from curvewright.models.model import Model
from curvewright.project.links import Link
from curvewright.project.pages import PageSetup
from curvewright.project.report_setup import ReportSetup


def new_id() -> str:
    return uuid4().hex[:12]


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
    constant: str | None = None
    """The member's constant that it is locked at, by name. None takes the obvious one, if there is
    one, and "" takes none."""

    @property
    def without_guess(self) -> "Parameter":
        """A locked value is no guess, and stays, unless each member brings its own."""
        return self if self.fixed and not self.constant else replace(self, value=None)


@dataclass(frozen=True)
class ModelSetup:
    """A formula with its settings, and the way to fit it."""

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

    def guess(self, names: Iterable[str]) -> dict[str, float]:
        """The values of those of these parameters whose sliders have been set."""
        return {name: it for name in names if (it := self.parameter(name).value) is not None}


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
    """A robust loss. It has no effect while the kind of errors does not allow one."""
    trials: float = 1.0
    """For binomial noise, while no column has that role."""
    constant_typed: bool | None = None
    """False while ``constant`` is only suggested by the scatter, and True once it is typed."""
    replicates: float | None = None
    """How many each mean has, while no column says so."""
    weights: str | None = None
    """As in ``FitRequest``. They have no effect while the points have a σ."""
    bin_width: float = 0.0
    """Of a histogram. It holds for as long as X has that step."""
    sigma_x: float = 0.0
    """The error of every x, while no column has the role ±X."""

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


class Replicates(StrEnum):
    """How the plot shows points that have the same x. It never changes the fit."""

    POINTS = "points"
    SD = "SD"
    SEM = "SEM"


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
    replicates: Replicates = Replicates.POINTS
    further_y_ranges: tuple[tuple[float, float] | None, ...] = ()
    """Of the panels below the first, where outputs differ in unit."""
    unobserved: tuple[str, ...] = ()
    """The states and helpers of the model that are drawn, though no column holds them."""
    cut: tuple[float, float] | None = None
    """The point of a surface that its cuts go through. None takes its most prominent one."""


@dataclass(frozen=True)
class Computed:
    """How a column follows from others: by a formula, or as the error of such a column."""

    formula: str = ""
    carries_errors: bool = True
    """Whether a column of propagated errors goes with it, where its inputs have errors."""
    sigma_of: str = ""


@dataclass(frozen=True)
class Taken:
    """The rows that a file has given a table, as they were before any edit."""

    rows: int
    columns: Mapping[str, str]
    """The digest of each, by its name in the file."""
    unfinished: str = ""
    """The numbers of the last row, in hexadecimal, if the file's last line had no end."""


@dataclass(frozen=True)
class Source:
    """Where a table was read from, and how."""

    path: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    index: int = 0
    """Which of the file's tables it is."""
    names: Mapping[str, str] = field(default_factory=dict)
    """What the file calls a renamed column. Empty for a column that the user added."""
    is_followed: bool = False
    """Whether the rows that are appended to the file are added to the table."""
    taken: Taken | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Listing:
    """The results that a table lists, and follows."""

    fits: tuple[str, ...]
    """Their ids. Each member has a row."""
    peaks_of: str = ""
    """The id of a series. If it is given, each peak of that member has a row instead."""
    keys: Mapping[str, str] = field(default_factory=dict)
    """What each row stands for, by the text in its first copied column."""
    directions: Mapping[str, Floats] = field(default_factory=dict, compare=False)
    """Of the errors of the columns that formulas combine, with a row for each of the table's. Their
    dot products are the correlations between the results of one row."""


@dataclass(frozen=True, eq=False)
class Context:
    """What functions of whole columns take from the first fit of a table."""

    groups: tuple[str, ...] = ()
    x: tuple[str, ...] = ()
    rows: Mapping[str, Indices] = field(default_factory=dict)
    """Those that are excluded, by column. Under the empty name, they are so in every column."""
    cells: Mapping[str, Indices] = field(default_factory=dict)
    """Single replicates or points, which a mean across their row leaves out too."""
    sigmas: Mapping[str, str] = field(default_factory=dict)
    stamp: str = ""
    """Changes with any of the rest, and with the cells of another table."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table of the project: its columns, and where they come from."""

    name: str = ""
    table: Table = field(default_factory=lambda: Table(()))
    source: Source = Source()
    computed: Mapping[str, Computed] = field(default_factory=dict)
    """By column name. The table holds their values, which every edit keeps up to date."""
    sigmas: Mapping[str, str] = field(default_factory=dict)
    """The column that holds a column's errors, whether or not the two have a role."""
    truth: Truth | None = None
    id: str = field(default_factory=new_id)
    listing: Listing | None = None
    waiting: Mapping[str, str] = field(default_factory=dict)
    """Why each of these columns is empty for now: a fit that it follows is out of date."""
    links: Mapping[str, Link] = field(default_factory=dict)
    """The fits that its formulas use, by the names that those give them."""
    starts: Mapping[str, str] = field(default_factory=dict)
    """Since when each column of dates or clock times counts, by its title."""
    tables: Mapping[str, str] = field(default_factory=dict)
    """The ids of the other tables that its formulas use, by the names that those give them."""
    contexts: Mapping[str, Context] = field(default_factory=dict)
    """Of each of those, and under the empty name its own. Empty if no formula needs any."""

    @cached_property
    def copied(self) -> frozenset[str]:
        """The columns that hold the results of its listing, which cannot be typed over."""
        own = {*self.computed, *(name for name, was in self.source.names.items() if not was)}
        return frozenset(self.table.places.keys() - own if self.listing else ())


@dataclass(frozen=True, eq=False)
class Series:
    """Points to fit: some columns of a table, a choice of its rows, and their errors.

    Fits that are to be compared have the same series, and so an edit of it reaches them all.
    """

    sheet: str
    roles: Mapping[str, Role] = field(default_factory=dict)
    """Of the columns that have one, by name."""
    excluded: Indices | None = None
    """The rows that the user has left out, in order. None if there are none."""
    fit_range: tuple[float, float] | None = None
    """Of the first X column, ends included."""
    errors: ErrorSetup = ErrorSetup()
    covariance: Covariance | None = None
    id: str = field(default_factory=new_id)
    group: str | None = None
    """The label that its rows have in the columns with the role Group."""
    excluded_cells: Mapping[str, Indices] = field(default_factory=dict)
    """By the name of Y or of a replicate: further rows that are left out of that column alone."""
    second_range: tuple[float, float] | None = None
    """Of the second X column. With ``fit_range``, it is the box that a surface is cropped to."""
    is_complex: bool = False
    """Whether the model describes the imaginary part or the phase too. A real one fits Y alone."""

    @property
    def ranges(self) -> tuple[tuple[float, float] | None, ...]:
        """Of the first X columns, in their order."""
        return self.fit_range, self.second_range

    def named(self, role: Role) -> list[str]:
        return [name for name, own in self.roles.items() if own == role]

    @cached_property
    def measured(self) -> tuple[str, ...]:
        """The names of Y, its replicates, and the further outputs."""
        y = self.named(Role.Y)
        return (*y, *self.named(Role.REPLICATE), *self.outputs[1:]) if y else ()

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        """The names of Y and of the columns that the same model describes beside it."""
        parts = [*self.named(Role.IMAGINARY), *self.named(Role.PHASE)] if self.is_complex else []
        return (*self.named(Role.Y), *(parts[:1] or self.named(Role.OUTPUT)))

    @cached_property
    def y_name(self) -> str:
        return ", ".join(self.outputs) if self.outputs[1:] else name_of_replicates(self.measured)

    @cached_property
    def axes(self) -> tuple[str, ...]:
        """Equal for series that plot the same columns and group of one table."""
        return self.sheet, self.group or "", *self.named(Role.Y), *sorted(self.named(Role.X))


@dataclass(frozen=True, eq=False)
class Member:
    """A series as one fit has it, with what is its own in the fit's model."""

    series: Series
    name: str = ""
    """Tells it from the other fits of its table."""
    look: int = 0
    """Chooses its colour and dashes among those."""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    """In a global fit, the settings of those that are not shared."""
    formula: str | None = None
    entry: str = ""
    """These two take the place of the fit's, if the formula is not None."""
    variables: tuple[str, ...] = ()
    """The names of the X columns that its own formula was written for."""
    file: str = ""
    """In a batch of files, the one to read the series from. Its table then has no rows."""
    analyses: AnalysisSetup | None = None
    """Settings that it brought into a global fit. The derived quantities are always the fit's."""

    @property
    def key(self) -> tuple[str, str]:
        """Tells it from the other members of its fit."""
        return self.series.id, self.file


@dataclass(frozen=True, eq=False)
class FitSetup:
    """With no parameter shared, the members are fitted apart, and have all settings in common."""

    members: tuple[Member, ...]
    """Never empty."""
    model: ModelSetup = ModelSetup()
    variables: tuple[str, ...] = ()
    """The names of the X columns that the formula was written for. Each member reads it with
    its own."""
    shared: tuple[str, ...] = ()
    """The parameters that are ticked as shared. A formula may have lost them."""
    hold_out: HoldOut = HoldOut()

    @property
    def is_global(self) -> bool:
        """Whether several members are ticked to share. ``inputs.shared_of`` says what they do."""
        return bool(self.shared) and len(self.members) > 1

    @cached_property
    def without_guess(self) -> ModelSetup:
        held = {name: it.without_guess for name, it in self.model.parameters.items()}
        return replace(self.model, parameters=held)

    @cached_property
    def places(self) -> Mapping[tuple[str, str], int]:
        return {member.key: place for place, member in enumerate(self.members)}

    @cached_property
    def y_places(self) -> Mapping[tuple[str, str | None], Mapping[str, int]]:
        """By table and group: the place of the member that has each Y column or replicate."""
        found: dict[tuple[str, str | None], dict[str, int]] = {}
        for place, series in enumerate(each.series for each in self.members):
            of_table = found.setdefault((series.sheet, series.group), {})
            of_table.update(dict.fromkeys(series.measured, place))
        return found

    @cached_property
    def by_sheet(self) -> Mapping[str, list[int]]:
        """The places of the members on each table."""
        found: dict[str, list[int]] = {}
        for place, member in enumerate(self.members):
            found.setdefault(member.series.sheet, []).append(place)
        return found


@dataclass(frozen=True, eq=False)
class FitRecord:
    """What came of fitting one member."""

    result: FitResult
    fingerprint: str
    """Of everything that it depended on: see ``fingerprints.fingerprint``."""
    note: str = ""
    """What the user should know about how its file was read."""
    units: Mapping[str, str] = field(default_factory=dict)
    """Of its parameters, where the member is a file, whose columns are not kept."""
    derived: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Each value and its error. These last four are kept by a batch, which keeps no points."""
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    level: float = 0.95
    r_squared: float = math.nan


@dataclass(frozen=True, eq=False)
class Run:
    """A finished fit, with what is needed to go back to it."""

    setup: FitSetup
    """With the guess that it started from."""
    outcomes: tuple[FitRecord | str | None, ...]
    """For each member: its record, or why it could not be fitted, or None if it was not tried."""
    fingerprint: str = ""
    """Of all the members. It tells whether the reasons still hold."""

    def outcome_of(self, member: Member) -> FitRecord | str | None:
        place = self.setup.places.get(member.key)
        return None if place is None else self.outcomes[place]

    def record_of(self, member: Member) -> FitRecord | None:
        return found if isinstance(found := self.outcome_of(member), FitRecord) else None

    def only(self, is_kept: Callable[[Member], bool]) -> "Run | None":
        """Its part for some of the members. None if it has none of them."""
        kept = [it for it in zip(self.setup.members, self.outcomes, strict=True) if is_kept(it[0])]
        if len(kept) in (0, len(self.outcomes)):
            return self if kept else None
        members, outcomes = zip(*kept, strict=True)
        return Run(replace(self.setup, members=members), outcomes)


@dataclass(frozen=True, eq=False)
class Fit:
    """A single fit has one member. Several Y columns, a global fit and a batch have more."""

    setup: FitSetup
    runs: tuple[Run, ...] = ()
    """Oldest first."""
    shown: int | None = None
    """An index into ``runs``."""
    analyses: AnalysisSetup = field(default_factory=AnalysisSetup)
    is_batch: bool = False
    """Whether its members are listed in the batch's window, rather than among the data sets."""
    id: str = field(default_factory=new_id)

    @property
    def run(self) -> Run | None:
        """The one on show, which may be out of date."""
        return None if self.shown is None else self.runs[self.shown]


@dataclass(frozen=True, eq=False)
class Figure:
    """The plot of a table, with the fits that it has."""

    sheet: str
    setup: FigureSetup = FigureSetup()
    pages: Mapping[str, PageSetup] = field(default_factory=dict)
    """How each plot is exported, by its name: see ``pages.page_for``."""
    id: str = field(default_factory=new_id)


@dataclass(frozen=True)
class NamedFigure:
    """A figure of any tables and fits. It follows them, but not what the window shows."""

    name: str
    page: PageSetup
    id: str = field(default_factory=new_id)


@dataclass(frozen=True, eq=False)
class Project:
    """Every table has a figure, and is in a fit."""

    sheets: tuple[Sheet, ...]
    fits: tuple[Fit, ...]
    figures: tuple[Figure, ...]
    overlay: bool = False
    """Whether the plot shows the other tables too."""
    level: float = 0.95
    """Of confidence, for every interval, band and contour."""
    named_figures: tuple[NamedFigure, ...] = ()
    report: ReportSetup = field(default_factory=ReportSetup)

    def sheet(self, sheet_id: str) -> Sheet:
        return self._sheets[sheet_id]

    def figure_of(self, sheet_id: str) -> Figure:
        return self._figures[sheet_id]

    @cached_property
    def members_by_axes(self) -> Mapping[tuple[str, ...], list[tuple[int, int]]]:
        """The place of each member's fit, and its own in that. A batch has no part in this."""
        found: dict[tuple[str, ...], list[tuple[int, int]]] = {}
        for place, fit in enumerate(self.fits):
            for index, member in enumerate(() if fit.is_batch else fit.setup.members):
                found.setdefault(member.series.axes, []).append((place, index))
        return found

    @cached_property
    def y_columns(self) -> Mapping[str, set[str]]:
        """Those that any fit has, by the id of their table."""
        found: dict[str, set[str]] = {sheet.id: set() for sheet in self.sheets}
        for series in (member.series for fit in self.fits for member in fit.setup.members):
            found[series.sheet].update(series.named(Role.Y))
        return found

    @cached_property
    def _sheets(self) -> Mapping[str, Sheet]:
        return {sheet.id: sheet for sheet in self.sheets}

    @cached_property
    def _figures(self) -> Mapping[str, Figure]:
        return {figure.sheet: figure for figure in self.figures}
