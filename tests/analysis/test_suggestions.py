import numpy as np
import pytest

import curvewright
from curvewright.analysis.discovery.suggestions import suggest
from curvewright.errors import Cancelled
from curvewright.fitting.observations import observe
from curvewright.fitting.request import FitRequest
from curvewright.models import catalogue
from curvewright.models.model import parse_model


def noisy(name, points=120, seed=0):
    (x,), (y,) = catalogue.find(name).sample(points)
    sigma = 0.02 * np.ptp(y)
    return x, y + sigma * np.random.default_rng(seed).normal(size=points), sigma


def names(suggestion):
    return {suggestion.name, *(each.name for each in suggestion.equivalents)}


@pytest.mark.parametrize("name", ["damped-sine", "fano", "broken-line", "two-gaussians"])
def test_the_true_model_is_in_the_top_three_with_the_textbook_aicc(name):
    x, y, sigma = noisy(name)
    found = curvewright.suggest(x, y, sigma)
    best, k = found[0], len(found[0].result.values)
    assert any(name in names(each) for each in found[:3])
    assert best.aicc == pytest.approx(best.result.chi2 + 2 * k * len(x) / (len(x) - k - 1))
    order = [(not s.is_ranked, s.aicc + 6 * s.is_shaky + s.lead_needed) for s in found[2:]]
    assert order == sorted(order) or min(s.result.scatter for s in found if s.is_ranked) > 1
    assert not any(each.is_ranked and each.result.failed for each in found)


def test_models_with_one_curve_appear_once_and_a_saved_one_joins_them():
    catalogue.save("Cooling", parse_model("T0 + D*2^(-x/half)"), {}, (0, 10))
    found = curvewright.suggest(*noisy("exponential-decay")[:2])
    (group,) = (names(each) for each in found if "cooling" in names(each))
    assert group == {"exponential-decay", "saturation", "cooling"}
    listed = [name for each in found for name in names(each)]
    assert len(listed) == len(set(listed))


def test_noise_is_a_constant_and_exact_data_get_the_simplest_model():
    x = np.linspace(1, 10, 60)
    flat = curvewright.suggest(x, 5 + np.random.default_rng(1).normal(size=60))
    assert len(flat[0].result.values) <= 2
    assert curvewright.suggest(x, 2 * x + 1)[0].name == "line"


@pytest.mark.parametrize("seed", [0, 3, 5])
def test_a_wave_or_peak_in_the_noise_about_a_line_gets_no_rank(seed):
    x = np.linspace(0, 10, 200)
    found = curvewright.suggest(x, 1 + x / 10 + np.random.default_rng(seed).normal(0, 0.02, 200))
    assert found[0].name == "line"


@pytest.mark.parametrize(("start", "span"), [(1.7e9, 3600), (290, 10)])
@pytest.mark.parametrize("name", ["cubic", "exponential-decay", "gaussian"])
def test_x_far_from_zero_hides_no_model(name, start, span):
    x, y, sigma = noisy(name)
    x = start + span * (x - x[0]) / np.ptp(x)
    (found,) = (each for each in curvewright.suggest(x, y, sigma)[:3] if name in names(each))
    assert found.result.p_value > 0.01
    again = curvewright.fit(found.entry.formula, x, y, sigma)
    assert again.chi2 == pytest.approx(found.result.chi2)


@pytest.mark.parametrize(
    ("name", "law"), [("arrhenius", lambda x: 1e14 * np.exp(-1e4 / x)), ("proportional", np.copy)]
)
def test_a_law_in_which_zero_has_a_meaning_is_found_far_from_it(name, law):
    x = np.linspace(300, 305, 40)
    sigma = np.ptp(law(x)) / 3000
    best = curvewright.suggest(x, np.random.default_rng(0).normal(law(x), sigma), sigma)[0]
    assert name in names(best)
    assert "300" not in best.entry.formula


def test_counts_are_ranked_by_their_own_likelihood():
    x = np.linspace(0, 10, 80)
    counts = np.random.default_rng(2).poisson(30 * np.exp(-x / 1.5))
    best = curvewright.suggest(x, counts, noise="poisson")[0]
    alone = curvewright.fit(best.name, x, counts, noise="poisson")
    assert best.result.noise == "poisson"
    assert best.result.chi2 == pytest.approx(alone.chi2)


def test_many_points_are_screened_first_and_ranked_on_all_of_them():
    x, y, _ = noisy("gaussian-on-slope", 30_000)
    rankings = list(suggest(FitRequest(parse_model("0"), observe([x], y))))
    assert rankings[0].provisional
    assert all(not each.suggestions[0].result.failed for each in rankings)
    last = rankings[-1]
    assert (last.provisional, last.tried) == (False, last.total)
    assert last.suggestions[0].name == "gaussian-on-slope"
    assert {each.result.points for each in last.suggestions} == {30_000}


def test_it_stops_on_request_and_refuses_too_few_points():
    x, y, _ = noisy("line")
    with pytest.raises(Cancelled):
        list(suggest(FitRequest(parse_model("0"), observe([x], y)), lambda: True))
    with pytest.raises(curvewright.InputError, match="at least 4 points"):
        curvewright.suggest([1, 2, 3], [1, 2, 4])


def test_a_shared_scale_error_is_no_obstacle():
    x, y, sigma = noisy("gaussian", 60)
    assert len(curvewright.find_peaks(x, y, sigma, shared_scale=0.02, baseline="none").peaks) >= 1
    assert "gaussian" in {
        each.name for each in curvewright.suggest(x, y, sigma, shared_scale=0.02)[:3]
    }


@pytest.mark.parametrize(
    "errors", [{"loss": "cauchy"}, {"sigma_x": 0.02}, {"shared_scale": 0.02, "shared_offset": 0.1}]
)
def test_errors_that_take_more_steps_to_fit_get_them(errors):
    found = curvewright.suggest(*noisy("damped-sine", points=60), **errors)
    assert "damped-sine" in names(found[0])


def test_an_everyday_law_leads_where_a_rarer_shape_wins_by_chance():
    x, beaten = np.arange(0, 90, 3.0), 0
    for seed in range(6):
        y = np.random.default_rng(seed).normal(70 * np.exp(-x / 40) + 7, 0.8)
        best = curvewright.suggest(x, y)[0]
        assert "exponential-decay" in names(best)
        beaten += best.delta > 0
    assert beaten


def test_a_rarer_law_leads_where_it_is_both_simpler_and_better():
    x = np.linspace(0.2, 1.2, 12)
    y = np.random.default_rng(0).normal(2 * np.pi * np.sqrt(x / 9.81), 0.01)
    assert curvewright.suggest(x, y, 0.01)[0].name == "pendulum"


def test_a_law_that_needs_kelvin_is_tried_in_the_unit_of_x():
    x = np.linspace(10, 90, 12)
    rate = 1e8 * np.exp(-5e4 / 8.314462618 / (x + 273.15))
    assert curvewright.suggest(x, rate, rate / 100, x_unit="°C")[0].result.values[
        "Ea"
    ] == pytest.approx(5e4)
