"""Lambert's W, Bessel's functions, Faddeeva's function and elliptic integrals, as each program
spells them."""

import numpy as np
import pytest
from scipy import special as sp
from scipy.integrate import quad

from curvewright.models.model import parse_model

x = np.array([0.05, 0.2, 0.45, 0.9])


def third_kind(n, angle, m):
    def integrand(t):
        return 1 / (1 - n * np.sin(t) ** 2) / np.sqrt(1 - m * np.sin(t) ** 2)

    return quad(integrand, 0, angle)[0]


SPELLED = {
    "lambertw(a*x)": lambda a: sp.lambertw(a * x).real,
    "LambertW(-a*x/3, -1)": lambda a: sp.lambertw(-a * x / 3, -1).real,
    "ProductLog[-1, -a x/3]": lambda a: sp.lambertw(-a * x / 3, -1).real,
    "scipy.special.lambertw(-a*x/3, k=-1)": lambda a: sp.lambertw(-a * x / 3, -1).real,
    "lambertw(0, a.*x)": lambda a: sp.lambertw(a * x).real,
    "lambertw(a*exp(5000*x))": lambda a: sp.wrightomega(np.log(a) + 5000 * x),
    "lambertw(-x/exp(1 + a))": lambda a: sp.lambertw(-x / np.exp(1 + a)).real,
    "im(lambertw(1j*a*x))": lambda a: sp.lambertw(1j * a * x).imag,
    "besselj(2, a*x)": lambda a: sp.jv(2, a * x),
    "besselj(2,a*x)": lambda a: sp.jv(2, a * x),
    "besselj(a, x)": lambda a: sp.jv(a, x),
    "besselJ(x, a)": lambda a: sp.jv(a, x),
    "=BESSELK(a*x;2)": lambda a: sp.kv(2, a * x),
    "BesselY[1/3, a x]": lambda a: sp.yv(1 / 3, a * x),
    "iv(a, 3*x)": lambda a: sp.iv(a, 3 * x),
    "special.k0(a*x) + np.i0(x) + special.i1e(a)": lambda a: sp.k0(a * x) + sp.i0(x) + sp.i1e(a),
    "a*TMath::BesselK1(x)": lambda a: a * sp.k1(x),
    "kve(a, a*x)": lambda a: sp.kve(a, a * x),
    "2*besseli(1, 5000*a*x)/(x*besseli(0, 5000*a*x))": (
        lambda a: 2 * sp.i1e(5000 * a * x) / sp.i0e(5000 * a * x) / x
    ),
    "re(besseli(0, sqrt(1j*a*x))/besseli(1, sqrt(1j*a*x)))": (
        lambda a: (sp.iv(0, np.sqrt(1j * a * x)) / sp.iv(1, np.sqrt(1j * a * x))).real
    ),
    "spherical_jn(0, a*(x - 0.2))": lambda a: sp.spherical_jn(0, a * (x - 0.2)),
    "SphericalBesselJ[1, a (x - 0.2)]": lambda a: sp.spherical_jn(1, a * (x - 0.2)),
    "spherical_yn(0, a*x)": lambda a: sp.spherical_yn(0, a * x),
    "spherical_in(2, a*x)": lambda a: sp.spherical_in(2, a * x),
    "spherical_kn(1, a*x)": lambda a: sp.spherical_kn(1, a * x),
    "re(wofz(x + 1j*a))": lambda a: sp.wofz(x + 1j * a).real,
    "im(faddeeva(a*x))": lambda a: sp.wofz(a * x).imag,
    "ellipk(a*(x - 0.2))": lambda a: sp.ellipk(a * (x - 0.2)),
    "EllipticE[a x]": lambda a: sp.ellipe(a * x),
    "ellipticF(9*a*x, a)": lambda a: sp.ellipkinc(9 * a * x, a),
    "ellipe(-9*x, a*x)": lambda a: sp.ellipeinc(-9 * x, a * x),
    "std::comp_ellint_1(a*x)": lambda a: sp.ellipk((a * x) ** 2),
    "ellippi(a, x)": lambda a: np.array([third_kind(a, np.pi / 2, m) for m in x]),
    "EllipticPi[0.3, x, a]": lambda a: np.array([third_kind(0.3, angle, a) for angle in x]),
    "kv(1 + x)": lambda kv: kv * (1 + x),
}


@pytest.mark.parametrize("text", SPELLED)
def test_values_and_derivatives(text):
    model, exact = parse_model(text), SPELLED[text]
    assert model.evaluate([x], [0.7]) == pytest.approx(exact(0.7), rel=1e-11)
    with np.errstate(all="ignore"):
        scale, shape, _ = model.jacobian_program((0,)).run(np.array([0.7]), [x])
    slope = (exact(0.7 + 1e-5) - exact(0.7 - 1e-5)) / 2e-5
    assert scale * shape == pytest.approx(slope, rel=1e-6, abs=1e-9)


def test_lamberts_branches_meet_and_end():
    u = np.array([-1 / np.e, -0.4, 1.0])
    np.testing.assert_allclose(parse_model("lambertw(x)").evaluate([u], [])[:2], [-1, np.nan])
    np.testing.assert_allclose(
        parse_model("lambertw(x, -1)").evaluate([u], []), [-1, np.nan, np.nan]
    )
    b = np.array([2.0, 599, 601, 1e5])
    w = parse_model("lambertw(-exp(-x), -1)").evaluate([b], [])
    assert w + np.log(-w) == pytest.approx(-b, rel=1e-14)
