import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import curvewright
from curvewright.analysis.derived import derive
from curvewright.analysis.peaks.components import parts_of
from curvewright.analysis.peaks.peak_trials import placed
from curvewright.models import catalogue
from curvewright.models.catalogue import pieces
from curvewright.models.language import sums
from curvewright.models.model import parse_model
from curvewright.models.peak_geometry import Outline, measure
from tests.spectra import BASELINES, spectrum, strong_peaks


@pytest.mark.parametrize("name", list(pieces.shapes()))
def test_the_table_agrees_with_each_closed_form(name):
    entry = catalogue.find(name)
    (x,), (y,) = entry.sample(300)
    result = curvewright.fit(name, x, y + np.random.default_rng(0).normal(0, 0.01, 300), 0.01)
    (peak,) = curvewright.peak_table(result)
    formulas = {"area": "S", "FWHM": "", **entry.derived}
    exact = derive(result, formulas)
    checked = [key for key in ("FWHM", "area") if not exact[key].mistake]
    assert checked
    for key in checked:
        # The catalogue's FWHM of a Voigt is an approximation.
        tolerance = 5e-3 if name == "voigt" else 1e-5
        expected = (exact[key].value, exact[key].error)
        assert getattr(peak, key.lower()) == pytest.approx(expected, rel=tolerance)
    if name != "tailed-gaussian":
        assert peak.centre == pytest.approx((result.values["x0"], result.errors["x0"]), rel=1e-4)


@given(
    st.sampled_from(list(pieces.shapes())),
    st.floats(-9, 9),
    st.floats(-4, -0.5),
    st.floats(-9, 9),
    st.sampled_from([-1, 1]),
)
def test_every_shape_takes_any_outline_in_any_units(name, decade, narrowness, tallness, sign):
    wanted = Outline(10**decade, sign * 10**tallness, 10 ** (decade + narrowness))
    term = parse_model(pieces.shape(name).formula).tree
    assert measure(term, placed(name, wanted)).outline == pytest.approx(wanted, rel=1e-5, abs=0)


@pytest.mark.parametrize(
    ("formula", "values", "peaks", "drawn"),
    [
        (
            "a exp(-k (x-3)^2) - b/(1+(x-m-d)^2) + c",
            {"a": 1, "k": 9, "b": 2, "m": 4, "d": 3, "c": 0},
            2,
            2,
        ),
        ("a exp(-x^2/s^2) + b x", {"a": 1, "s": 1e-6, "b": 2}, 1, 1),
        ("a exp(-x/p) + b exp(-x/q) + c", {"a": 1, "p": 1, "b": 2, "q": 4, "c": 0}, 0, 2),
        ("a sin(k x) + c", {"a": 1, "k": 2, "c": 0}, 0, 0),
        ("a/(x - p)^2 + b x + c", {"a": 1, "p": 2, "b": 1, "c": 0}, 0, 0),
        ("a + b x + c x^2", {"a": 1, "b": 2, "c": 3}, 0, 0),
    ],
)
def test_the_parts_of_a_typed_sum(formula, values, peaks, drawn):
    parts = parts_of(parse_model(formula), values)
    assert len(parts.peaks) == peaks
    assert len(parts.components) * parts.is_composite == drawn


def test_tails_without_a_finite_area_get_none():
    model = parse_model("a/sqrt(1 + ((x - p)/w)^2)")
    assert np.isnan(measure(model.tree, {"a": 1, "p": 2, "w": 3}).area)


def test_a_term_is_cut_from_the_text_as_typed():
    model = parse_model("y = -a x^-2 + b (x − 1) - 2e-3 c + (d + f x)")
    assert sums.without_terms(model, [0]) == "y = b (x − 1) - 2e-3 c + (d + f x)"
    assert sums.without_terms(model, [1, 3, 4]) == "y = -a x^-2 - 2e-3 c"
    with pytest.raises(curvewright.InputError, match="inside brackets"):
        sums.without_terms(model, [3])


@pytest.mark.parametrize(("baseline", "lorentzian"), [("falling", False), ("sloping", True)])
def test_ten_peaks_in_5000_points_are_found_unaided(baseline, lorentzian):
    x, y, _, truth = spectrum(10, 5000, baseline, 100, lorentzian)
    found = curvewright.find_peaks(x, y)
    assert found.result.status == "converged"
    assert found.shape == ("lorentzian" if lorentzian else "gaussian")
    table = np.array([(peak.centre, peak.height, peak.fwhm) for peak in found.peaks])
    assert len(table) == 10
    assert np.abs((table[..., 0] - truth) / table[..., 1]).max() < 4


@pytest.mark.parametrize("baseline", list(BASELINES))
def test_no_peak_is_invented_on_a_curved_baseline(baseline):
    assert curvewright.find_peaks(*spectrum(0, 400, baseline, 101)[:3]).peaks == []


@pytest.mark.parametrize("shape", ["Voigt", "sech", "split Gaussian", "Gumbel", "Moyal"])
@pytest.mark.parametrize("count", [1, 3])
def test_a_strong_peak_of_an_unusual_shape_is_one_peak(shape, count):
    assert len(curvewright.find_peaks(*strong_peaks(shape, count, 11)).peaks) == count


@pytest.mark.parametrize(
    "others", [[(0.6, 0.7)], [(1.3, 0.03)], [(0.8, 0.7), (-0.8, 0.5)], [(0.7, 0.8), (1.5, 0.4)]]
)
def test_lines_that_overlap_stay_apart(others):
    x = np.linspace(-8, 8, 600)
    y = sum(300 * height * 16.0 ** -((x - at) ** 2) for at, height in [(0, 1), *others])
    found = curvewright.find_peaks(x, y + np.random.default_rng(6).normal(size=600), 1.0)
    centres = sorted([0, *(at for at, _ in others)])
    assert [peak.centre.value for peak in found.peaks] == pytest.approx(centres, abs=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_a_gentle_slope_is_a_line_and_no_exponential(seed):
    x, y, sigma, _ = spectrum(2, 300, "flat", seed)
    assert curvewright.find_peaks(x, y + 20 - x / 500, sigma).baseline == "line"


def test_nor_in_smoothed_noise_sparse_counts_or_a_lone_outlier():
    generator, x = np.random.default_rng(4), np.arange(600.0)
    smoothed = np.convolve(generator.normal(size=605), np.ones(6), "valid")
    assert curvewright.find_peaks(x, smoothed).peaks == []
    assert curvewright.find_peaks(x, generator.poisson(0.4, 600), noise="poisson").peaks == []
    assert curvewright.find_peaks(x, generator.normal(size=600) + 30 * (x == 200)).peaks == []


def test_dips_counts_shuffled_rows_and_very_many_points():
    x, y, _, truth = spectrum(3, 50_000, "sloping", 102)
    generator = np.random.default_rng(5)
    order = generator.permutation(len(x))
    dips = curvewright.find_peaks(x[order] * 1e-9, -1e6 * y[order]).peaks
    assert [dip.centre.value * 1e9 for dip in dips] == pytest.approx(truth[:, 0], abs=0.3)
    assert all(dip.area.value < 0 for dip in dips)
    x = np.arange(400.0)
    counts = generator.poisson(0.5 + 12 * np.exp(-((x - 150) ** 2) / 50))
    (peak,) = curvewright.find_peaks(x, counts, noise="poisson").peaks
    assert abs(peak.area.value - 12 * np.sqrt(50 * np.pi)) < 3 * peak.area.error


def test_a_chosen_shape_and_baseline_are_kept_and_unknown_ones_refused():
    x, y, sigma, _ = spectrum(2, 300, "flat", 103, lorentzian=True)
    found = curvewright.find_peaks(x, y, sigma, shape="pearson-vii", baseline="line")
    assert (len(found.peaks), found.result.ties, found.baseline) == (2, {"m2": "m1"}, "line")
    for wrong in ({"shape": "sine"}, {"baseline": "wobbly"}):
        with pytest.raises(curvewright.InputError, match="Use one of"):
            curvewright.find_peaks(x, y, **wrong)


def test_weak_lines_of_the_same_width_are_not_taken_for_a_strong_one_s_shape():
    x, centres = np.linspace(0, 100, 500), [43.7, 46.8, 49.3, 52.7, 56.1]
    lines = zip([24, 24, 1000, 257, 50], centres, strict=True)
    curve = 10 + sum(height / (1 + ((x - at) / 1.8) ** 2) for height, at in lines)
    found = curvewright.find_peaks(x, np.random.default_rng(0).normal(curve, 0.3), 0.3)
    assert [peak.centre.value for peak in found.peaks] == pytest.approx(centres, abs=0.2)


@pytest.mark.parametrize(("sign", "errors"), [(1, {}), (-1, {}), (1, {"noise": "poisson"})])
def test_spikes_are_left_out_and_hide_no_peak(sign, errors):
    x, bands = np.linspace(1800, 200, 900), [(520, 3000, 8), (960, 900, 20), (1585, 2000, 18)]
    curve = 600 + x / 3 + sum(a / (1 + ((x - at) / w) ** 2) for at, a, w in bands)
    y = np.random.default_rng(0).poisson(curve).astype(float)
    spikes = {70: 5000, 300: -700, 479: 4000, 480: 2500, 600: 900, 601: 3000, 602: 1500}
    y[list(spikes)] += list(spikes.values())
    y[5] = np.nan
    found = curvewright.find_peaks(x, sign * y, **errors)
    assert found.spikes == tuple(spikes)
    assert [p.centre.value for p in found.peaks] == pytest.approx([520, 960, 1585], abs=1)
    assert (found.baseline, found.result.points) == ("line", 892)


@pytest.mark.parametrize("hump", [0, 1])
@pytest.mark.parametrize("height", [25, 1000])
@pytest.mark.parametrize("fwhm", [1.6, 2, 3])
def test_real_lines_of_two_or_three_points_are_no_spikes(fwhm, height, hump):
    x, centres = np.arange(400.0), (40, 90.25, 310.5, 360.8)
    y = sum(height * 2 ** -((2 * (x - at) / fwhm) ** 2) for at in centres)
    y += hump * 30 * np.exp(-(((x - 200) / 20) ** 2))
    found = curvewright.find_peaks(x, np.random.default_rng(1).normal(y + 5, 1))
    assert (len(found.peaks), found.spikes) == (4 + hump, ())


def test_a_faint_narrow_peak_does_not_make_a_line_of_a_tall_spike():
    x = np.arange(500.0)
    y = 900 / (1 + ((x - 150) / 12) ** 2) + 30 * 2 ** -((2 * (x - 300) / 3) ** 2)
    y[400:402] += 2000, 1200
    found = curvewright.find_peaks(x, np.random.default_rng(0).normal(y, 1))
    assert (len(found.peaks), found.spikes) == (2, (400, 401))
