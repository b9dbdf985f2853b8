"""A data set of simulated measurements, which remembers the curve that they were drawn from."""

from collections.abc import Mapping, Sequence

from curvewright.analysis.simulation import NoiseSetup, simulated
from curvewright.data.table import Column, Role, Table
from curvewright.project.dataset import Dataset
from curvewright.project.edits import fit_edits
from curvewright.project.inputs import model_of
from curvewright.project.state import ErrorKind, ErrorSetup, FigureSetup, Truth
from curvewright.project.table import layout


def simulated_dataset(
    source: Dataset, values: Mapping[str, float], x: Sequence[Column], noise: NoiseSetup
) -> Dataset:
    """With the source's model, and the names and units of its columns. Raises ``InputError``."""
    model, measured = model_of(source), source.column(Role.Y)
    drawn = simulated(model, values, [column.values for column in x], noise)
    names, unit = [column.name for column in x], measured.unit if measured else ""
    y = Column(layout.free_name(measured.name if measured else "y", names), drawn.y, unit)
    columns, roles = [*x, y], [*[Role.X] * len(x), Role.Y]
    if drawn.sigma is not None:
        columns.append(Column(layout.free_name("sigma", [*names, y.name]), drawn.sigma, unit))
        roles.append(Role.SIGMA_Y)
    dataset = Dataset.of(
        f"Simulated, seed {noise.seed}",
        Table(tuple(columns)),
        tuple(roles),
        errors=ErrorSetup(ErrorKind.POISSON if noise.counts else ErrorKind.COLUMN),
    )
    figure = FigureSetup(log_x=source.figure.log_x, log_y=source.figure.log_y)
    dataset = dataset.with_sheet(truth=Truth(model, dict(values), (*names, y.name), noise))
    dataset = (
        dataset.with_figure(setup=figure)
        .with_setup(hold_out=source.hold_out)
        .with_model(source.model)
    )
    locked = {name: value for name, value in values.items() if source.model.parameter(name).fixed}
    return fit_edits.with_values(fit_edits.without_guess(dataset), locked)
