import numpy as np
import pytest

from curvewright.data.table import Column, Role, Table
from curvewright.errors import InputError
from curvewright.project import runs
from curvewright.project.edits import cell_edits, plot_edits
from curvewright.project.edits.column_edits import (
    add_computed,
    as_numbers,
    as_text,
    delete_columns,
    rename_column,
    set_formula,
)
from curvewright.project.edits.role_edits import set_role
from curvewright.project.fingerprints import current_result
from curvewright.project.inputs import model_of, sigma_of
from curvewright.project.opening import dataset_from
from curvewright.project.state import ErrorKind, ErrorSetup, ModelSetup, Parameter
from curvewright.project.table import computed, layout
from curvewright.project.table.reloading import reloaded, with_model_of
from tests.building import changed
from tests.project.tables import arrhenius, fitted, roles, two_outputs, values


def linearised(dataset):
    dataset = add_computed(add_computed(dataset, "1/T", role=Role.X), "ln(I)", role=Role.Y)
    return changed(dataset, model=ModelSetup("a*x + b"))


def test_a_linearised_fit_uses_the_propagated_errors():
    start = arrhenius()
    temperature, current, error = (values(start, name) for name in ("T", "I", "dI"))
    result = current_result(fitted(linearised(start)))
    slope, covariance = np.polyfit(
        1 / temperature, np.log(current), 1, w=current / error, cov="unscaled"
    )
    assert [result.values["a"], result.values["b"]] == pytest.approx(slope, rel=1e-9)
    assert result.errors["a"] == pytest.approx(covariance[0, 0] ** 0.5, rel=1e-9)


def test_errors_follow_their_column_back_and_stay_up_to_date():
    dataset = cell_edits.type_cell(linearised(arrhenius()), 0, 1, "4")
    dataset = cell_edits.type_cell(dataset, 0, 2, "0.5")
    assert (values(dataset, "ln(I)")[0], sigma_of(dataset)[0]) == (np.log(4), 0.125)
    assert roles(set_role(dataset, 1, Role.Y))["dI"] == Role.SIGMA_Y


@pytest.mark.parametrize("kind", [ErrorKind.PERCENT, ErrorKind.CONSTANT_PLUS_PERCENT])
def test_typed_in_errors_are_propagated_too(kind):
    start = changed(arrhenius(), errors=ErrorSetup(kind, 0.01, 5))
    assert sigma_of(linearised(start)) == pytest.approx(sigma_of(start) / values(start, "I"))


def test_an_error_that_comes_in_twice_is_counted_once():
    dataset = add_computed(add_computed(arrhenius(), "3*I", "triple"), "triple - I", "double")
    assert values(dataset, "σ(double)") == pytest.approx(2 * values(dataset, "dI"))


def test_independent_errors_add_in_quadrature():
    names, cells = ["t", "U", "dU", "I", "dI"], [[1, 2], [6, 8], [0.3, 0.4], [2, 4], [0.2, 0.1]]
    table = Table(tuple(Column(n, np.array(c)) for n, c in zip(names, cells, strict=True)))
    dataset = add_computed(dataset_from(table, ""), "U/I", "R")
    assert values(dataset, "σ(R)")[0] == pytest.approx(3 * np.hypot(0.05, 0.1))
    assert roles(set_role(dataset, 3, Role.Y))["dI"] == Role.SIGMA_Y


def test_another_y_does_not_inherit_unrelated_errors():
    dataset = add_computed(arrhenius(), "T^2", role=Role.Y)
    assert sigma_of(dataset) is None


def test_swapping_the_axes_swaps_errors_and_keeps_the_formula():
    dataset = set_role(arrhenius(), 1, Role.X)
    assert roles(dataset) == {"T": Role.Y, "I": Role.X, "dI": Role.SIGMA_X, "run": Role.LABEL}
    assert dataset.model.formula == "A*exp(-E/I)"


def test_a_cell_without_a_value_is_empty():
    dataset = cell_edits.type_cell(
        cell_edits.type_cell(linearised(arrhenius()), 0, 1, "0"), 1, 1, ""
    )
    assert np.isnan(values(dataset, "ln(I)")).tolist() == [True] * 2 + [False] * 6


@pytest.mark.parametrize(
    ("formula", "unit"), [("1/T", "1/K"), ("ln(I)", ""), ("I*T^2", "K²·mA"), ("T - 273.15", "")]
)
def test_units_are_implied_only_where_they_are_sure(formula, unit):
    assert computed.implied_unit(arrhenius(), formula) == unit


@pytest.mark.parametrize(
    ("formula", "message"),
    [("ln(i)", "Did you mean I"), ("2*run", "holds text"), ("__import__(1)", "no column")],
)
def test_a_wrong_formula_is_explained(formula, message):
    with pytest.raises(InputError, match=message):
        add_computed(arrhenius(), formula)


def test_a_circle_of_formulas_is_refused():
    with pytest.raises(InputError, match="from itself"):
        set_formula(add_computed(arrhenius(), "2*T", "U"), 0, "U/2")


def test_renaming_keeps_every_formula_working():
    dataset = rename_column(add_computed(arrhenius(), "2T + I", "sum"), 0, "oven temp", "K")
    assert dataset.computed["sum"].formula == "2 oven_temp + I"
    assert model_of(dataset).parameters == ("A", "E")
    assert values(cell_edits.type_cell(dataset, 0, 0, "0"), "sum")[0] == values(dataset, "I")[0]


def test_a_parameter_gives_way_to_a_column_of_its_name():
    start = changed(arrhenius(), model=ModelSetup("A*exp(-E/T)", "", {"E": Parameter(9.0, True)}))
    model = rename_column(start, 0, "E", "K").model
    assert (model.formula, model.parameter("E_1").value) == ("A*exp(-E_1/E)", 9.0)


def test_renaming_y_leaves_the_result_current_and_refuses_a_taken_name():
    dataset = fitted(arrhenius())
    assert current_result(rename_column(dataset, 1, "current", "µA")) is not None
    with pytest.raises(InputError, match="already"):
        rename_column(dataset, 1, "T", "")


def test_deleting_a_source_keeps_what_was_computed_from_it():
    before = linearised(arrhenius())
    after = delete_columns(before, [1, 2])
    assert "ln(I)" not in after.computed
    assert np.array_equal(sigma_of(after), sigma_of(before))


def test_deleted_propagated_errors_stay_away():
    dataset = linearised(arrhenius())
    dataset = delete_columns(dataset, [layout.names_of(dataset).index("σ(ln(I))")])
    assert sigma_of(cell_edits.type_cell(dataset, 0, 1, "2")) is None


def test_numbers_survive_being_text_and_words_are_never_dropped():
    start = arrhenius()
    assert np.array_equal(values(as_numbers(as_text(start, 2), 2), "dI"), values(start, "dI"))
    with pytest.raises(InputError, match="“run 8” in row 1"):
        as_numbers(start, 3)


def test_reloading_keeps_names_formulas_and_the_same_points_excluded():
    start = arrhenius()
    old = plot_edits.set_excluded(linearised(start), np.array([1]), True)
    old = cell_edits.sort_rows(rename_column(old, 1, "current", "mA"), 0, descending=True)
    longer = cell_edits.paste(start, "410\t6\t0.1\tlast", cell_edits.CellRange(np.array([8]), [0]))[
        0
    ]
    new, note = reloaded(old, dataset_from(longer.table, "oven"))
    assert (roles(new), new.model, note) == (roles(old), old.model, "")
    assert np.flatnonzero(new.excluded).tolist() == [1]
    assert values(new, "ln(I)")[8] == np.log(6)


def test_reloading_says_what_it_could_not_keep():
    old = plot_edits.set_excluded(arrhenius(), np.array([1]), True)
    new, note = reloaded(old, cell_edits.type_cell(arrhenius(), 1, 1, "2"))
    assert new.excluded is None
    assert "no longer excluded" in note
    new, note = reloaded(old, rename_column(arrhenius(), 0, "temp", "K"))
    assert new.model.formula == "A*exp(-E/temp)"
    assert "afresh" in note


def test_another_file_gets_the_formula_but_not_the_guesses():
    old = changed(arrhenius(), model=ModelSetup("A*exp(-E/T)", "", {"E": Parameter(9.0, True)}))
    other = changed(rename_column(arrhenius(), 0, "temp", "K"), model=ModelSetup())
    assert with_model_of(other, old).model == ModelSetup("A*exp(-E/temp)")


@pytest.mark.parametrize(
    ("index", "name", "unit", "is_current"),
    [(3, "w", "V", True), (4, "noise", "V", True), (4, "dv", "mV", False), (4, "dv", "%", False)],
)
def test_the_fit_of_a_further_y_is_current_only_with_the_errors_it_had(
    index, name, unit, is_current
):
    before = two_outputs()
    after = rename_column(before, index, name, unit)
    old, new = (
        each.outcomes[1].result.errors["a"] for each in (before.fit.run, runs.fitted(after))
    )
    assert bool(current_result(after.further[0])) == is_current == (new == pytest.approx(old))


def test_no_edit_makes_a_table_too_wide_to_open_again(monkeypatch):
    monkeypatch.setattr(layout.limits, "COLUMNS", 5)
    with pytest.raises(InputError, match="5 columns at most"):
        cell_edits.paste(arrhenius(), "1\t2\t3\n", cell_edits.CellRange(np.arange(1), [3]))


@pytest.mark.parametrize(("local", "number"), [(".", 1234), (",", 1.234)])
def test_text_becomes_numbers_as_it_would_if_it_were_typed(local, number):
    dataset = dataset_from(Table((Column("n", np.array(["1,234", "2,500"])),)), "text")
    assert values(as_numbers(dataset, 0, local), "n")[0] == number


@pytest.mark.parametrize("formula", ["I/I[1]", "I / I [1]", "I/I(1)"])
def test_a_cell_is_named_by_its_row(formula):
    dataset = add_computed(arrhenius(), formula, "r")
    current, error = values(dataset, "I"), values(dataset, "dI")
    assert values(dataset, "r") == pytest.approx(current / current[0])
    expected = current / current[0] * np.hypot(error / current, error[0] / current[0])
    assert values(dataset, "σ(r)")[1:] == pytest.approx(expected[1:])
    assert values(dataset, "σ(r)")[0] == 0


def test_errors_of_cells_agree_with_the_full_jacobian():
    def by_hand(current):
        net = current - current[1]
        return np.log(current / current[0]) + net**2 / net[4] + current[1]

    dataset = add_computed(arrhenius(), "I - I[2]", "net")
    dataset = add_computed(dataset, "ln(I/I[1]) + net^2/net[5] + I[2]", "r")
    current, error = values(dataset, "I"), values(dataset, "dI")
    shifts = [by_hand(current + 1e-20j * step).imag * 1e20 for step in np.diag(error)]
    assert values(dataset, "r") == pytest.approx(by_hand(current))
    assert values(dataset, "σ(r)") == pytest.approx(np.linalg.norm(shifts, axis=0))


def test_a_cell_follows_edits_sorts_deletions_and_new_names():
    dataset = add_computed(arrhenius(), "T/I[1]", "r")
    dataset = rename_column(dataset, 1, "current", "mA")
    assert dataset.computed["r"].formula == "T/current[1]"
    for edit in (
        lambda each: cell_edits.type_cell(each, 0, 1, "4"),
        lambda each: cell_edits.sort_rows(each, 0, descending=True),
        lambda each: cell_edits.delete_rows(each, np.array([0])),
        lambda each: cell_edits.insert_rows(each, 1, 1),
    ):
        dataset = edit(dataset)
        expected = values(dataset, "T") / values(dataset, "current")[0]
        np.testing.assert_allclose(values(dataset, "r"), expected)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("I/I[9]", "needs row 9 of “I”, but the table ends at row 8"),
        *((f"I/I[{row}]", "the first row is 1") for row in (0, -1, 1.5)),
        ("I/J[1]", "no column “J"),
        ("I/run[1]", "holds text"),
    ],
)
def test_a_cell_that_is_not_there_is_explained(formula, message):
    with pytest.raises(InputError, match=message):
        add_computed(arrhenius(), formula)


def test_a_cell_has_the_unit_of_its_column():
    units = [computed.implied_unit(arrhenius(), each) for each in ("I/I[1]", "I - I[1]", "T/I[1]")]
    assert units == ["", "mA", "K/mA"]


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [4, 3, 2, 1, 0], [0, 1, 3, 4, 2]])
def test_a_chain_is_limited_in_whatever_order_it_is_made(order, monkeypatch):
    monkeypatch.setattr(computed, "MAX_CHAIN", 4)
    dataset = arrhenius()
    for link in range(5):
        dataset = add_computed(dataset, "I", f"c{link}")

    def linked(dataset, link):
        index = layout.names_of(dataset).index(f"c{link}")
        return set_formula(dataset, index, f"c{link - 1} + 1")

    *allowed, last = [link for link in order if link]
    for link in allowed:
        dataset = linked(dataset, link)
    with pytest.raises(InputError, match="At most 4"):
        linked(dataset, last)
