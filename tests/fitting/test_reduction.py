"""A model that forbids averaging or blocks must never meet them."""

import numpy as np
import pytest

from curvewright.fitting.observations import observe
from curvewright.fitting.problem import Problem
from curvewright.fitting.reduction.points import strided
from curvewright.fitting.reduction.problems import can_average
from curvewright.fitting.reduction.sample import Sample
from curvewright.fitting.request import FitRequest
from curvewright.models import functions, program
from curvewright.models.expression import Permits
from curvewright.models.functions import Function
from curvewright.models.model import Model, parse_model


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


@pytest.mark.parametrize("forbidden", Permits._fields)
def test_each_short_cut_is_forbidden_on_its_own(define, forbidden):
    permits = Permits(**{forbidden: False})
    define("same", np.positive, permits)
    model, x = parse_model("a*exp(same(x)) + b"), np.linspace(0, 1, 20_000)
    data = observe([x], x)
    problem = Problem.of(FitRequest(model, data))
    sample = Sample.of(problem.cost)
    assert model.permits == permits
    assert can_average(problem) == (len(sample.pooled(100)) < len(x)) == permits.averaging
    assert (len(list(problem.cost.blocks())) > 1) == permits.blocks


@pytest.mark.parametrize("count", [0, 1, 99, 100, 101, 250, 10_000])
def test_a_stride_keeps_between_half_and_all_that_is_asked_for(count):
    assert min(count, 50) <= len(range(count)[strided(count, 100)]) <= 100
