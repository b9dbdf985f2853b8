"""A model that forbids thinning, averaging or blocks must never meet them."""

import numpy as np
import pytest
from scipy.optimize import curve_fit
from scipy.signal import lfilter

import curvewright
from curvewright.analysis.comparison.nesting import Nesting, nesting
from curvewright.analysis.comparison.refits import WholeFit
from curvewright.fitting.observations import observe
from curvewright.fitting.problem import Problem
from curvewright.fitting.ranges import slider_ranges
from curvewright.fitting.reduction.points import strided, thinned
from curvewright.fitting.reduction.problems import can_average, on_random_sample, on_thinned
from curvewright.fitting.reduction.sample import Sample
from curvewright.fitting.request import FitRequest
from curvewright.fitting.run import run_fit
from curvewright.models import functions, program
from curvewright.models.expression import Permits
from curvewright.models.functions import Function
from curvewright.models.model import Model, parse_model

NOTHING = Permits(thinning=False, averaging=False, blocks=False)


def lagged(u):
    """A convolution with a decay 300 points long."""
    return lfilter([1 / 300], [1, 1 / 300 - 1], u)


@pytest.fixture
def define(monkeypatch):
    """Adds a function to the language, which permits only what it is told to."""

    def define(name, evaluate, permits):
        own = property(lambda model: permits if name in model.text else Permits())
        monkeypatch.setattr(Model, "permits", own)
        monkeypatch.setitem(functions.FUNCTIONS, name, Function(evaluate, None))
        monkeypatch.setitem(functions.SPELLINGS, name, name)
        monkeypatch.setitem(program._OPERATIONS, name, evaluate)

    yield define
    parse_model.cache_clear()


def curve(x, amplitude, tau, level):
    return amplitude * np.exp(-lagged(x) / tau) + level


@pytest.mark.parametrize("count", [3000, 70_000])
@pytest.mark.parametrize("start", [None, {"A": 2, "tau": 1, "c": 0}])
@pytest.mark.parametrize("loss", [None, "huber"])
def test_a_convolution_gets_the_answer_of_all_its_points(define, count, start, loss):
    define("lagged", lagged, NOTHING)
    random = np.random.default_rng(count)
    x = 5 + 5 * np.sin(np.arange(count) / 250)
    y = random.normal(curve(x, 3, 2, 0.5), 0.05)
    expected, covariance = curve_fit(curve, x, y, [3, 2, 0.5])
    errors = np.sqrt(np.diag(covariance))
    options = {"start": start, "solver": "lm" if start else "auto", "loss": loss}
    result = curvewright.fit("A*exp(-lagged(x)/tau) + c", x, y, **options)
    assert (result.status, result.findings) == ("converged", ())
    assert np.abs((list(result.values.values()) - expected) / errors).max() < (1 if loss else 0.02)
    assert list(result.errors.values()) == pytest.approx(errors, rel=0.1 if loss else 0.01)


def test_its_uneven_noise_is_found(define):
    define("lagged", lagged, NOTHING)
    x = 5 + 5 * np.sin(np.arange(40_000) / 250)
    y = curve(x, 3, 2, 0.5) * np.random.default_rng(0).normal(1, 0.05, len(x))
    result = curvewright.fit("A*exp(-lagged(x)/tau) + c", x, y)
    assert result.findings == ()
    heights = np.array([1.0, 2.0])
    sigma = result.uneven.scatter * result.uneven.law.sigma(heights, heights)
    assert sigma == pytest.approx(0.05 * heights, rel=0.15)


def test_analyses_compute_it_only_on_all_its_points(define):
    lengths = set()
    define("watched", lambda u: lengths.add(len(u)) or lagged(u), NOTHING)
    x = 5 + 5 * np.sin(np.arange(20_000) / 250)
    data = observe([x], np.random.default_rng(0).normal(1 + 2 * lagged(x), 0.1))
    small, large = (
        (request := FitRequest(parse_model(formula), data), run_fit(request))
        for formula in ("a + b*watched(x)", "a + b*watched(x) + c*x")
    )
    assert nesting(WholeFit([small]), WholeFit([large])) == Nesting.REGULAR
    slider_ranges(small[0].model, data, small[1].values)
    problem = Problem.of(small[0])
    assert on_random_sample(problem, 100) == (problem, 1)
    assert lengths == {len(x)}


@pytest.mark.parametrize("forbidden", Permits._fields)
def test_each_short_cut_is_forbidden_on_its_own(define, forbidden):
    permits = Permits(**{forbidden: False})
    define("same", np.positive, permits)
    model, x = parse_model("a*exp(same(x)) + b"), np.linspace(0, 1, 20_000)
    data = observe([x], x)
    problem = Problem.of(FitRequest(model, data))
    sample = Sample.of(problem.cost)
    assert model.permits == permits
    assert (len(thinned(model, data, 100)) == 100) == permits.thinning
    assert (on_thinned(problem, 100) is not problem) == permits.thinning
    assert (len(sample.spread(100)) == 100) == permits.thinning
    assert can_average(problem) == (len(sample.pooled(100)) < len(x)) == permits.averaging
    assert (len(list(problem.cost.blocks())) > 1) == permits.blocks


@pytest.mark.parametrize("count", [0, 1, 99, 100, 101, 250, 10_000])
def test_a_stride_keeps_between_half_and_all_that_is_asked_for(count):
    assert min(count, 50) <= len(range(count)[strided(count, 100)]) <= 100
