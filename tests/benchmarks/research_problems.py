"""Thirty problems beyond one formula, in awkward units, fitted with no start.

Run ``python -m tests.benchmarks.research_problems [SEED] [NAME...]``. Each curve is simulated by
SciPy, with no code of ours. A problem is solved if our values give a cost within 0.1% of SciPy's
descent from the truth.
"""

import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import integrate, optimize, special

import curvewright


class Problem(NamedTuple):
    name: str
    model: str
    x: dict
    truth: dict
    curve: Callable
    """Takes the variables and the parameters by name, and gives an array, or one per output."""
    noise: float | str = 0.01
    """A share of each output's range, or of each modulus if it is complex, or "poisson"."""


def solved(rates, start, t):
    size = max(np.abs(start).max(), 1e-300)
    tight = {"rtol": 1e-10, "atol": 1e-13 * size, "mxstep": 20_000}
    return integrate.odeint(lambda u, t: rates(t, *u), start, np.r_[0, t], **tight)[1:].T


def roots(equation, x, ends):
    return np.array([optimize.brentq(equation, *ends(it), (it,), 1e-300, 1e-14) for it in x])


def integrals(integrand, x, ends):
    return np.array([integrate.quad(integrand, *ends(it), (it,), epsabs=0)[0] for it in x])


def convolved(decay, t, irf, shift):
    kernel, values = np.interp(t - shift, t, irf, 0, 0) / irf.sum(), decay(t - t[0])
    return np.convolve(kernel, np.r_[values[0] / 2, values[1:]])[: len(t)]


def grid(across, down):
    return dict(zip("xy", (each.ravel() for each in np.meshgrid(across, down)), strict=True))


def pulse(t, at, width):
    return np.exp(-(((t - at) / width) ** 2)) + 0.1 * np.exp(-(((t - 1.4 * at) / width / 2) ** 2))


def named(names, arrays):
    return {name: each for name, each in zip(names.split(), arrays, strict=True) if name != "_"}


line, log = np.linspace, np.geomspace
PS, SECONDS, MINUTES = line(0, 9e3, 450), line(0, 4e-7, 512), line(0, 240, 121)
# fmt: off
PROBLEMS = [
    Problem("dimer", "2 M <-> D, ka, kd; M(0) = 6e-6; y = eps*D + b", {"t": line(20, 2400, 60)},
        {"ka": 310, "kd": 1.1e-3, "eps": -2.7e5, "b": 1.3},
        lambda t, ka, kd, eps, b: b + eps * solved(
            lambda t, m, d: [2 * (kd * d - ka * m * m), ka * m * m - kd * d], [6e-6, 0], t)[1],
        0.002),
    Problem("branching", "A -> B, k1; A -> C, k2; B <-> D, k3, k4; A(0) = A0",
        {"t": log(2e-5, 0.3, 40)}, {"k1": 2100, "k2": 640, "k3": 55, "k4": 12, "A0": 3.3e-8},
        lambda t, k1, k2, k3, k4, A0: named("_ B C _", solved(
            lambda t, a, b, c, d: [-(k1 + k2) * a, k1 * a - k3 * b + k4 * d, k2 * a,
                                   k3 * b - k4 * d], [A0, 0, 0, 0], t))),
    Problem("inactivating enzyme",
        "S' = -kc*E*S/(Km + S); E' = -ki*E; E(0) = 0.02; S(0) = S0; P = S0 - S",
        {"t": line(600, 9e4, 50)}, {"kc": 2.1, "Km": 160, "ki": 4e-5, "S0": 850},
        lambda t, kc, Km, ki, S0: (lambda s: {"S": s, "P": S0 - s})(solved(
            lambda t, s, e: [-kc * e * s / (Km + s), -ki * e], [S0, 0.02], t)[0]), 0.004),
    Problem("van der Pol", "u'' = mu*(1 - (u/a)^2)*u' - w^2*u; u(0) = u0; u'(0) = v0",
        {"t": line(0, 3e-3, 200)}, {"mu": 9e3, "a": 0.04, "w": 1.1e4, "u0": -0.006, "v0": 40},
        lambda t, mu, a, w, u0, v0: solved(
            lambda t, u, v: [v, mu * (1 - (u / a) ** 2) * v - w * w * u], [u0, v0], t)[0]),
    Problem("two tanks", "h' = q - a*sqrt(h); H' = a*sqrt(h) - b*sqrt(H); h(0) = h0; H(0) = H0",
        {"t": line(30, 7200, 70)}, {"q": 0.31, "a": 0.021, "b": 0.016, "h0": 900, "H0": 40},
        lambda t, q, a, b, h0, H0: named("h H", solved(
            lambda t, h, g: [q - a * h**0.5, a * h**0.5 - b * g**0.5], [h0, H0], t))),
    Problem("cold probe", "T' = (Ta - T)/t1; P' = (T - P)/t2; T(0) = 21; P(0) = P0; y = P",
        {"t": line(0, 0.4, 90)}, {"Ta": -78.5, "t1": 0.09, "t2": 0.021, "P0": 48},
        lambda t, Ta, t1, t2, P0: solved(
            lambda t, a, p: [(Ta - a) / t1, (a - p) / t2], [21, P0], t)[1], 0.003),
    Problem("competing species",
        "N' = r*N*(1 - (N + a*M)/K); M' = s*M*(1 - (M + b*N)/L); N(0) = N0; M(0) = M0",
        {"t": line(1, 150, 45)},
        {"r": 0.21, "a": 1.4, "K": 4e8, "s": 0.08, "b": -0.2, "L": 1.5e8, "N0": 3e6, "M0": 4e6},
        lambda t, r, a, K, s, b, L, N0, M0: named("N M", solved(
            lambda t, n, m: [r * n * (1 - (n + a * m) / K), s * m * (1 - (m + b * n) / L)],
            [N0, M0], t))),
    Problem("carriers", "n' = -A*n - B*n^2 - C*n^3; n(0) = n0; y = ln(n)",
        {"t": log(1e-12, 2e-7, 80)}, {"A": 2e7, "B": 4e-10, "C": 6e-28, "n0": 8e18},
        lambda t, A, B, C, n0: np.log(solved(
            lambda t, n: [-A * n - B * n**2 - C * n**3], [n0], t)[0]), 0.004),
    Problem("driven circuit", "q'' = F*cos(377*t) - g*q' - w^2*q; q(0) = q0; q'(0) = 0",
        {"t": line(0, 0.12, 240)}, {"F": -7.5, "g": 45, "w": 610, "q0": 5e-5},
        lambda t, F, g, w, q0: solved(
            lambda t, q, v: [v, F * np.cos(377 * t) - g * v - w * w * q], [q0, 0], t)[0]),
    Problem("drug and effect",
        "C' = -k*C; R' = kout*(R0*(1 - Im*C/(IC + C)) - R); C(0) = 4500; R(0) = R0; y = R",
        {"t": line(10, 4000, 55)}, {"k": 2.4e-3, "kout": 9e-3, "R0": 0.072, "Im": -1.8, "IC": 380},
        lambda t, k, kout, R0, Im, IC: solved(
            lambda t, c, r: [-k * c, kout * (R0 * (1 - Im * c / (IC + c)) - r)], [4500, R0], t)[1],
        0.004),
    Problem("quartz", "1/(1j*w*C0 + 1/(R + 1j*w*L + 1/(1j*w*C)))", {"w": line(2.05e5, 2.07e5, 300)},
        {"C0": 1.4e-12, "R": 3.1e5, "L": 7900, "C": 2.99e-15},
        lambda w, C0, R, L, C: 1 / (1j * w * C0 + 1 / (R + 1j * w * L + 1 / (1j * w * C)))),
    Problem("inductive loop", "Rs + R1/(1 + 1j*f*t1) + R2/(1 + 1j*f*t2)", {"f": log(1e-3, 1e4, 50)},
        {"Rs": 4.2e5, "R1": 8.8e6, "t1": 0.013, "R2": -3.1e6, "t2": 21},
        lambda f, Rs, R1, t1, R2, t2: Rs + R1 / (1 + 1j * f * t1) + R2 / (1 + 1j * f * t2)),
    Problem("delayed plant", "K*(1 + 1j*w*z)*exp(-1j*w*d)/((1 + 1j*w*a)*(1 + 1j*w*b))",
        {"w": log(1e-5, 0.2, 70)}, {"K": -340, "z": -410, "d": 38, "a": 5200, "b": 95},
        lambda w, K, z, d, a, b: K * (1 + 1j * w * z) * np.exp(-1j * w * d)
        / ((1 + 1j * w * a) * (1 + 1j * w * b))),
    Problem("Drude and Lorentz", "einf - wp^2/(w^2 + 1j*g*w) + S*w0^2/(w0^2 - w^2 - 1j*G*w)",
        {"w": log(2e14, 6e15, 120)},
        {"einf": 3.7, "wp": 2.9e15, "g": 1.5e14, "S": 1.2, "w0": 3.6e15, "G": 4e14},
        lambda w, einf, wp, g, S, w0, G: einf - wp**2 / (w**2 + 1j * g * w)
        + S * w0**2 / (w0**2 - w**2 - 1j * G * w)),
    Problem("porous electrode", "Rs + sqrt(r/(Q*(1j*w)^n))/tanh(sqrt(r*Q*(1j*w)^n))",
        {"w": log(0.02, 3e4, 55)}, {"Rs": 2.2e-3, "r": 0.019, "Q": 47, "n": 0.92},
        lambda w, Rs, r, Q, n: Rs + np.sqrt(r / (Q * (1j * w) ** n))
        / np.tanh(np.sqrt(r * Q * (1j * w) ** n))),
    Problem("free induction", "A*exp(1j*(2*pi*f*t + p) - t/T) + B*exp(1j*(2*pi*h*t + p) - t/T)",
        {"t": line(0, 0.05, 400)}, {"A": 7e5,
        "f": -1320, "p": -2.2, "T": 0.031, "B": 2e5, "h": 410},
        lambda t, A, f, p, T, B, h: np.exp(1j * p - t / T)
        * (A * np.exp(2j * np.pi * f * t) + B * np.exp(2j * np.pi * h * t)), 0.03),
    Problem("Kepler", "E = 2*pi*(t - t0)/P + ecc*sin(E); y = a*(1 - ecc*cos(E))",
        {"t": line(0, 9e7, 90)}, {"t0": 1.1e7, "P": 3.7e7, "ecc": 0.62, "a": 2.3e11},
        lambda t, t0, P, ecc, a: a * (1 - ecc * np.cos(roots(
            lambda E, m: E - m - ecc * np.sin(E), 2 * np.pi * (t - t0) / P,
            lambda m: (m - 1, m + 1))))),
    Problem("Frumkin", "th = K*c*exp(-g*th)*(1 - th); y = G*th", {"c": log(1e-8, 1e-3, 36)},
        {"K": 1.6e5, "g": -2.3, "G": 4.4e-10},
        lambda c, K, g, G: G * roots(
            lambda u, c: u - K * c * np.exp(-g * u) * (1 - u), c, lambda c: (0, 1))),
    Problem("Ramberg–Osgood", "s = E*(x - 0.002*(s/s0)^n)", {"x": line(2e-4, 0.02, 60)},
        {"E": 7.1e10, "s0": 2.8e8, "n": 11},
        lambda x, E, s0, n: roots(
            lambda s, x: s - E * (x - 0.002 * (s / s0) ** n), x, lambda x: (0, E * x)), 0.004),
    Problem("electrode", "J = J0*(exp(a*(V - V0 - J*R)) - exp(-b*(V - V0 - J*R)))",
        {"V": line(-950, -350, 70)}, {"J0": 3e-6, "a": 0.027, "V0": -640, "R": 9e4, "b": 0.017},
        lambda V, J0, a, V0, R, b: roots(
            lambda j, u: j - J0 * (np.exp(a * (u - j * R)) - np.exp(-b * (u - j * R))), V - V0,
            lambda u: (-abs(u) / R - 1e-12, abs(u) / R + 1e-12)), 0.002),
    Problem("self-heating", "T = 295 + 5200*J^2*R0*(1 + al*(T - 295)); y = J*R0*(1 + al*(T - 295))",
        {"J": line(1e-4, 6e-3, 40)}, {"R0": 1850, "al": -3.4e-3},
        lambda J, R0, al: J * R0 / (1 - al * 5200 * J**2 * R0)),
    Problem("glow peak", "A*exp(-E/T)*exp(-s*integral(exp(-E/u), u, 300, T)) + b",
        {"T": line(320, 560, 120)}, {"A": 2e16, "E": 13500, "s": 2.5e11, "b": -40},
        lambda T, A, E, s, b: b + A * np.exp(
            -E / T - s * integrals(lambda u, T: np.exp(-E / u), T, lambda T: (300, T)))),
    Problem("supernovae", "M + 5*log10((1 + z)*integral(1/sqrt(Om*(1 + u)^3"
        " + (1 - Om)*(1 + u)^(3*(1 + w))), u, 0, z))", {"z": log(0.01, 2, 150)},
        {"M": 23.8, "Om": 0.3, "w": -1.1},
        lambda z, M, Om, w: M + 5 * np.log10((1 + z) * integrals(
            lambda u, z: (Om * (1 + u) ** 3 + (1 - Om) * (1 + u) ** (3 * (1 + w))) ** -0.5,
            z, lambda z: (0, z))), 0.001),
    Problem("spread of rates", "A*integral(exp(-u^2/2 - k*exp(s*u)*t), u, -inf, inf) + c",
        {"t": log(1e-7, 0.1, 70)}, {"A": -0.37, "k": 8200, "s": 1.7, "c": 1.1},
        lambda t, A, k, s, c: c + A * integrals(
            lambda u, t: np.exp(-u * u / 2 - k * np.exp(s * u) * t), t, lambda t: (-9, 9))),
    Problem("excimer", "convolve(A*exp(-t/t1) + B*exp(-t/t2), irf, d) + c",
        {"t": SECONDS, "irf": pulse(SECONDS, 4e-8, 5e-9)},
        {"A": 9000, "t1": 6.5e-8, "B": -7000, "t2": 1.4e-8, "d": -1.1e-9, "c": 25},
        lambda t, irf, A, t1, B, t2, d, c: c + convolved(
            lambda u: A * np.exp(-u / t1) + B * np.exp(-u / t2), t, irf, d), "poisson"),
    Problem("quantum beats", "convolve(A*exp(-t/tau)*(1 + m*cos(w*t)), irf, d) + c",
        {"t": PS, "irf": pulse(PS, 900, 90)},
        {"A": 4000, "tau": 2300, "m": -0.45, "w": 6.1e-3, "d": 27, "c": 8},
        lambda t, irf, A, tau, m, w, d, c: c + convolved(
            lambda u: A * np.exp(-u / tau) * (1 + m * np.cos(w * u)), t, irf, d), "poisson"),
    Problem("tracer", "convolve(K*exp(-(t/tau)^b), irf, d) + c",
        {"t": MINUTES, "irf": pulse(MINUTES, 25, 6)},
        {"K": -3e-4, "tau": 48, "b": 0.7, "d": 5.2, "c": 2e-5},
        lambda t, irf, K, tau, b, d, c: c + convolved(
            lambda u: K * np.exp(-((u / tau) ** b)), t, irf, d)),
    Problem("two dips", "c + g*x + A*exp(-((x - x1)^2 + (y - y1)^2)/w^2)"
        " + B*exp(-((x - x2)^2 + (y - y2)^2)/w^2)",
        grid(line(-4e-6, 2e-6, 70), line(1e-5, 1.5e-5, 60)),
        {"c": 5e3, "g": 4e7, "A": -900, "x1": -2.4e-6, "y1": 1.16e-5, "w": 6e-7, "B": -450,
         "x2": 3e-7, "y2": 1.37e-5},
        lambda x, y, c, g, A, x1, y1, w, B, x2, y2: c + g * x
        + A * np.exp(-((x - x1) ** 2 + (y - y1) ** 2) / w**2)
        + B * np.exp(-((x - x2) ** 2 + (y - y2) ** 2) / w**2), 0.03),
    Problem("Newton's rings", "c + A*cos(k*((x - x0)^2 + (y - y0)^2) + p)",
        grid(line(0, 1270, 128), line(0, 950, 96)),
        {"c": 120, "A": 70, "k": 4.6e-5, "x0": 710, "y0": 380, "p": -1},
        lambda x, y, c, A, k, x0, y0, p: c + A * np.cos(k * ((x - x0) ** 2 + (y - y0) ** 2) + p),
        0.05),
    Problem("knife edge", "c + A*erf(((x - x0)*cos(a) + y*sin(a))/w)",
        grid(line(-0.03, 0.03, 80), line(-0.02, 0.02, 50)),
        {"c": -0.2, "A": 3e-3, "x0": -0.008, "a": -0.7, "w": 2.5e-3},
        lambda x, y, c, A, x0, a, w:
        c + A * special.erf(((x - x0) * np.cos(a) + y * np.sin(a)) / w),
        0.04),
]
# fmt: on


def measured(problem, random):
    """The outputs by name, and the σ of each. Counts have none."""
    clean = problem.curve(**problem.x, **problem.truth)
    y, sigma = {}, {}
    for name, each in (clean if isinstance(clean, dict) else {"": clean}).items():
        if problem.noise == "poisson":
            y[name] = random.poisson(each)
        elif np.iscomplexobj(each):
            sigma[name] = problem.noise * abs(each)
            y[name] = each + sigma[name] * ([1, 1j] @ random.normal(size=(2, len(each))))
        else:
            sigma[name] = np.full(len(each), problem.noise * np.ptp(each))
            y[name] = random.normal(each, sigma[name])
    return y, sigma


def pulls(problem, y, sigma, values):
    curves, parts = problem.curve(**problem.x, **values), []
    for name, each in (curves if isinstance(curves, dict) else {"": curves}).items():
        if problem.noise == "poisson":
            parts.append(np.sign(each - y[name]) * np.sqrt(2 * special.kl_div(y[name], each)))
        else:
            misses = (each - y[name]) / sigma[name]
            parts += [misses.real, misses.imag] if np.iscomplexobj(misses) else [misses]
    return np.concatenate(parts)


def least_cost(problem, y, sigma):
    def scaled(factors):
        pairs = zip(problem.truth.items(), factors, strict=True)
        return pulls(problem, y, sigma, {name: true * by for (name, true), by in pairs})

    ones = np.ones(len(problem.truth))
    return 2 * optimize.least_squares(scaled, ones, x_scale="jac", diff_step=1e-6).cost


def outcome(problem, random):
    y, sigma = measured(problem, random)
    errors = {"sigma": sigma.get("", sigma)} if sigma else {"noise": "poisson"}
    began = time.process_time()
    try:
        result = curvewright.fit(problem.model, problem.x, y.get("", y), **errors)
    except curvewright.InputError as error:
        return f"refused: {error}", time.process_time() - began
    seconds = time.process_time() - began
    try:
        cost = np.sum(pulls(problem, y, sigma, result.values) ** 2)
    except ValueError:
        cost = np.inf
    if cost <= 1.001 * (least := least_cost(problem, y, sigma)):
        return "solved", seconds
    kind = "silent" if result.status == "converged" and not result.findings else "flagged"
    return f"{kind} miss: {cost:.5g} (ours {result.chi2:.5g}) against {least:.5g}", seconds


def main(seed="0", *names):
    outcomes = []
    for place, problem in enumerate(PROBLEMS):
        if not names or problem.name in names:
            outcomes.append(outcome(problem, np.random.default_rng([int(seed), place])))
            print(f"{problem.name:22}{outcomes[-1][1]:6.2f} s  {outcomes[-1][0]}", flush=True)
    texts, seconds = zip(*outcomes, strict=True)
    print(f"{texts.count('solved')} of {len(texts)}, in a median of {np.median(seconds):.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
