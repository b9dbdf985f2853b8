import numpy as np
import pytest

from curvewright.data.complex_columns import frequency_scale
from curvewright.data.roles import guess_pair, guess_roles
from curvewright.data.table import Column, Role, Table
from curvewright.data.units import split_title
from curvewright.models.measured import measured_for, parts_of


def table_of(header):
    generator, columns = np.random.default_rng(0), []
    for title in header.split(","):
        name, unit = split_title(title)
        is_swept = name.lower().startswith(("f", "omega", "t"))
        values = np.geomspace(1, 1e4, 30) if is_swept else generator.uniform(1, 80, 30)
        columns.append(Column(name, values, unit))
    return Table(tuple(columns))


def reading_of(header):
    table = table_of(header)
    named = dict(zip(guess_roles(table), table.columns, strict=True))
    if (pair := guess_pair(table, named[Role.Y].name)) is None:
        return None
    parts = parts_of(pair.first, pair.second, is_phase=pair.role == Role.PHASE)
    return " ".join([named[Role.X].name, pair.first.name, pair.second.name, *parts])


@pytest.mark.parametrize(
    ("header", "reading"),
    [
        ("f,Zre,Zim", "f Zre Zim real imaginary"),
        ("Z' (Ω),-Z'' (Ω),Frequency (Hz)", "Frequency Z' -Z'' real minus-imaginary"),
        ("Freq(Hz),Ampl,Bias,Time,Z'(a),Z''(b)", "Freq Z'(a) Z''(b) real imaginary"),
        ("freq/Hz,Re(Z)/Ohm,-Im(Z)/Ohm,|Z|/Ohm", "freq Re(Z) -Im(Z) real minus-imaginary"),
        ("f (GHz),S21_real,S21_imag", "f S21_real S21_imag real imaginary"),
        ("f,ReS11,ImS11", "f ReS11 ImS11 real imaginary"),
        ("f,real,imaginary", "f real imaginary real imaginary"),
        ("f,Z1_re,Z2_re,Z1_im,Z2_im", "f Z1_re Z1_im real imaginary"),
        ("f,Zre,Zre_err,Zim,Zim_err", "f Zre Zim real imaginary"),
        ("f,eps',eps''", "f eps' eps'' real minus-imaginary"),
        ("omega (rad/s),G′ (Pa),G″ (Pa)", "omega G′ G″ real imaginary"),
        ("f (Hz),E' (MPa),E'' (MPa)", "f E' E'' real imaginary"),
        ("f (Hz),gain (dB),phase (rad)", "f gain phase decibels radians"),
        ("f (Hz),gain_dB,phase_deg", "f gain_dB phase_deg decibels degrees"),
        ("f (kHz),-Phase (°),Z (Ω)", "f Z -Phase magnitude minus-degrees"),
        ("f,Vin (V),amplitude (V),phi", "f amplitude phi magnitude degrees"),
        ("f,Vout (V),phase", "f Vout phase magnitude degrees"),
        ("time,pressure,image", None),
        ("time,signal,phase", None),
        ("f (Hz),signal,pH", None),
        ("f (Hz),alpha,photons", None),
    ],
)
def test_complex_columns_are_recognised(header, reading):
    assert reading_of(header) == reading


def test_a_small_phase_with_no_unit_is_in_radians():
    gain, phase = Column("gain", np.ones(3)), Column("phase", np.array([0.1, -3.0, np.nan]))
    assert parts_of(gain, phase, is_phase=True)[1] == "radians"


@pytest.mark.parametrize(
    ("name", "unit", "scale"),
    [
        ("f", "", (False, 0)),
        ("f", "kHz", (False, 3)),
        ("f", "mHz", (False, -3)),
        ("freq_MHz", "", (False, 6)),
        ("omega", "", (True, 0)),
        ("x", "krad/s", (True, 3)),
    ],
)
def test_the_scale_of_a_frequency(name, unit, scale):
    assert frequency_scale(name, unit) == scale


def test_an_instrument_response_is_no_y():
    assert guess_roles(table_of("t,IRF,counts")) == (Role.X, Role.RESPONSE, Role.Y)
    assert guess_roles(table_of("t,response,other")) == (Role.X, Role.Y, Role.NONE)
    assert guess_roles(table_of("t,IRF")) == (Role.X, Role.Y)


def test_rate_equations_start_at_zero_unless_x_is_like_a_calendar():
    assert measured_for("A -> B, k", ["A"], np.linspace(12, 20, 9)).start == 0
    assert measured_for("A -> B, k", ["A"], np.linspace(1790, 1990, 9)).start == 1790
