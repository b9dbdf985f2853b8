"""The catalogue's models that take a solve, are complex, or are surfaces."""

import numpy as np
import pytest

import curvewright
from curvewright.models import catalogue
from curvewright.models.measured import COMPLEX
from curvewright.models.model import parse_model

ENTRIES = catalogue.built_in()[len(catalogue.curves()) :]


def test_there_are_at_least_twenty_five():
    assert len(ENTRIES) >= 25


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)
def test_each_is_explained_and_recovered_with_no_guess(entry):
    model, random = entry.model, np.random.default_rng(2)
    assert set(entry.meanings) == set(model.parameters) >= set(entry.positive)
    assert all(np.isfinite(line).all() for line in entry.sketch(50))
    x, outputs = entry.sample()
    variables = dict(zip(("across", "down"), x, strict=False))
    variables |= {each.name: each.values for each in model.measured.responses}
    if entry.measured.parts:
        z = outputs[0] + 1j * outputs[1]
        sigma = 0.003 * abs(z)
        y = z + sigma * ([1, 1j] @ random.normal(size=(2, len(z))))
    else:
        sigma = 0.002 * np.ptp(outputs)
        noisy = [random.normal(each, sigma) for each in outputs]
        y = dict(zip(model.outputs, noisy, strict=True)) if model.outputs else noisy[0]
    result = curvewright.fit(entry.name, variables, y, sigma)
    assert result.status == "converged", result.message
    assert set(result.derived) >= set(entry.derived)
    for name, true in entry.example.items():
        assert abs(result.values[name] - true) <= 4.5 * result.errors[name], (name, result.values)


def test_a_surface_asks_for_its_second_column():
    with pytest.raises(curvewright.InputError, match="two columns"):
        curvewright.fit("beam-round", [1, 2, 3], [1, 2, 3])


def test_a_state_or_a_helper_gives_way_to_a_column_of_its_name():
    assert catalogue.resolve("radiative-cooling", ["T"]).parameters == ("r", "Ta", "T0")
    swapped = catalogue.resolve("beam-rotated", ["v", "u"])
    entry = catalogue.find("beam-rotated")
    x, (z,) = entry.sample(20)
    assert swapped.evaluate(x, entry.example) == pytest.approx(z)


@pytest.mark.parametrize("name", ["lotka-volterra", "lifetime", "randles", "fringes", "sir"])
def test_one_of_each_kind_can_be_kept_among_ones_own(name):
    entry = catalogue.find(name)
    catalogue.save("Mine", entry.model, entry.example, entry.x_range)
    (mine,) = catalogue.saved()
    assert np.array_equal(mine.sample()[1], entry.sample()[1])


def test_an_own_model_keeps_its_imaginary_unit():
    catalogue.save("Mine", parse_model("a/(1 + i*f)", ("f",), measured=COMPLEX), {}, (1, 9))
    assert catalogue.find("mine").model.parameters == ("a",)
