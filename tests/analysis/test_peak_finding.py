"""Find the Peaks with many peaks, doubtful shapes, uneven noise and extreme units."""

import numpy as np
import pytest

import curvewright
from tests.benchmarks.peaks import held
from tests.spectra import LINES, NOISES, crowd, known_lines, spectrum, unevenly_noisy


def centres_of(found):
    return [peak.centre.value for peak in found.peaks]


@pytest.mark.parametrize(
    ("count", "lorentzian", "baseline", "sign"),
    [(20, True, "falling", -1), (130, False, "flat", 1)],
)
def test_a_crowd_of_peaks_is_found_whole(count, lorentzian, baseline, sign):
    x, y, centres = crowd(count, 1, lorentzian, baseline, points=30)
    found = curvewright.find_peaks(x, sign * y)
    assert centres_of(found) == pytest.approx(centres, abs=0.03)
    assert found.result.status == "converged"


def test_a_close_row_of_peaks_is_not_taken_for_a_baseline():
    x, centres = np.arange(1200.0), 50 + 49 * np.arange(23)
    y = 30 * (2 ** -((2 * (x[:, None] - centres) / 25) ** 2)).sum(axis=1)
    found = curvewright.find_peaks(x, np.random.default_rng(0).normal(y))
    assert centres_of(found) == pytest.approx(centres, abs=1)


def test_the_small_residuals_under_many_peaks_are_not_taken_for_uneven_noise():
    assert curvewright.find_peaks(*crowd(50, 1, points=30)[:2]).result.uneven is None


def test_more_peaks_than_a_fit_can_hold_are_refused():
    with pytest.raises(curvewright.InputError, match=r"more than 200 peaks.*fit range"):
        curvewright.find_peaks(*crowd(400, 1, points=30)[:2])


def test_the_ripples_of_smoothed_noise_are_no_crowd():
    y = np.convolve(np.random.default_rng(0).normal(size=1209), np.ones(10), "valid")
    assert curvewright.find_peaks(np.arange(1200), y).peaks == []


@pytest.mark.parametrize(
    ("shapes", "height", "bend"),
    [(["Voigt"], 12, 0), (["Gaussian"], 12, 0), (["Voigt"], 30, 0.4), (list(LINES), 12, 0)],
)
def test_errors_hold_the_truth_two_times_in_three(shapes, height, bend):
    shares = held(shapes, height, range(80 // len(shapes)), bend).mean(axis=0)
    assert shares == pytest.approx([0.68] * 3, abs=0.13)


def test_the_error_of_an_area_is_that_of_an_independent_fit_with_shape_and_baseline_free():
    from scipy.optimize import curve_fit

    def curve(x, area, share, centre, half, *level):
        u = (x - centre) / half
        size = half * ((1 - share) * np.sqrt(np.pi / np.log(2)) + share * np.pi)
        return area / size * ((1 - share) * 2 ** -(u**2) + share / (1 + u**2)) + np.polyval(
            level, x
        )

    x, y, truth = known_lines(["Gaussian"], 30, 0)
    found = curvewright.find_peaks(x, y, 1.0)
    start = truth[0, 2], 0, x[y.argmax()], 3, 0, 0, 20
    values, covariance = curve_fit(curve, x, y, start, np.ones(len(x)), True)
    assert found.peaks[0].area == pytest.approx((values[0], covariance[0, 0] ** 0.5), rel=1e-3)
    assert curvewright.peak_table(found.result) == found.peaks
    assert (found.shape, found.baseline) == ("gaussian", "constant")
    known = curvewright.find_peaks(x, y, 1.0, shape=found.shape, baseline=found.baseline)
    assert list(known.result.values) == ["A1", "x1", "sigma1", "c0"]
    assert known.peaks[0].area.error < 0.6 * found.peaks[0].area.error


@pytest.mark.parametrize("noise", list(NOISES))
def test_uneven_noise_with_no_sigma_neither_makes_nor_hides_a_peak(noise):
    x, y, centres, areas = unevenly_noisy(noise, 0)
    found = curvewright.find_peaks(x, y)
    assert centres_of(found) == pytest.approx(centres, abs=0.6)
    assert (found.result.status, found.spikes) == ("converged", ())
    for peak, area in zip(found.peaks, areas, strict=True):
        assert peak.area.value == pytest.approx(area, abs=3 * peak.area.error)


@pytest.mark.parametrize(
    ("noise", "errors"),
    [
        ("no background", {"noise": "poisson"}),
        ("dips", {"loss": "huber"}),
        ("dips", {"weights": "fitted"}),
    ],
)
def test_counts_go_with_each_option(noise, errors):
    x, y, centres, _ = unevenly_noisy(noise, 4)
    found = curvewright.find_peaks(x, y, **errors)
    assert centres_of(found) == pytest.approx(centres, abs=0.6)
    assert found.result.status == "converged"


@pytest.mark.parametrize(("across", "up"), [(1e-30, 1e48), (1e27, 1e-49)])
def test_the_units_change_nothing(across, up):
    x, y, _, _ = spectrum(4, 300, "wavy", 103)
    usual, scaled = (
        np.array([peak.area for peak in curvewright.find_peaks(*points).peaks])
        for points in ((x, y), (x * across, y * up))
    )
    assert scaled / across / up == pytest.approx(usual, rel=1e-2)


@pytest.mark.parametrize(("size", "word"), [(1e300, "large"), (1e-300, "small")])
@pytest.mark.parametrize("name", ["x", "y", "σ"])
def test_sizes_that_floats_cannot_square_are_refused_by_name(name, size, word):
    columns = dict(zip(("x", "y", "σ"), spectrum(2, 100, "flat", 0), strict=False))
    columns[name] = columns[name] * size
    with pytest.raises(curvewright.InputError, match=f"largest {name} is .* too {word}"):
        curvewright.find_peaks(*columns.values())
