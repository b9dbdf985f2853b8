"""Simulated experiments on rate equations, in awkward units and with some negative parameters."""

from typing import NamedTuple

import numpy as np

import curvewright
from curvewright.models.measured import Measured
from curvewright.models.model import parse_model


class Experiment(NamedTuple):
    model: str
    values: dict
    x: np.ndarray
    outputs: str = "y"
    noise: float = 0.02
    """Of each output's standard deviation."""

    def simulated(self, seed, jitter=0.15):
        """The values, which differ from seed to seed, and each output's points and σ."""
        generator = np.random.default_rng(seed)
        values = {name: it * generator.lognormal(0, jitter) for name, it in self.values.items()}
        y, sigma = {}, {}
        for name in self.outputs.split():
            model = parse_model(self.model, ("t",), measured=Measured((name,)))
            curve = model.evaluate([self.x], values)
            sigma[name] = np.full(len(curve), self.noise * curve.std())
            y[name] = generator.normal(curve, sigma[name])
        return values, y, sigma

    def fit(self, y, sigma, **settings):
        return curvewright.fit(self.model, {"t": self.x}, y, sigma=sigma, **settings)


def _even(end, count=40, begin=0):
    return np.linspace(begin, end, count)


EXPERIMENTS = {
    "scaled intermediate": Experiment(
        "A -> B, k1; B -> C, k2; A(0) = 1; y = a*B + c",
        {"k1": 3e6, "k2": 4e5, "a": -2e-9, "c": 7e-8},
        _even(1e-5),
    ),
    "enzyme": Experiment(
        "E + S <-> ES, kon, koff; ES -> E + P, kcat; E(0) = 2e-7; S(0) = 1e-6",
        {"kon": 5e7, "koff": 20, "kcat": 4},
        np.geomspace(1e-3, 10, 30),
        "ES P",
    ),
    "progress curve": Experiment(
        "S' = -V*S/(K + S); y = S", {"V": 3e-9, "K": 2e-6, "S0": 8e-6}, _even(6000), noise=0.01
    ),
    "order of reaction": Experiment(
        "y' = -k*y^n", {"k": 2e3, "n": 1.6, "y0": 4e-5}, _even(3), noise=0.01
    ),
    "autocatalysis": Experiment(
        "A -> B, k1; A + B -> 2 B, k2; y = B", {"k1": 2e-6, "k2": 30, "A0": 2e-5}, _even(2e4)
    ),
    "cooling": Experiment("y' = k*(a - y)", {"k": 4e-4, "a": -18, "y0": 65}, _even(9000)),
    "radiating": Experiment(
        "y' = -h*(y - 293) - e*(y^4 - 293^4)", {"h": 1e-3, "e": 4e-12, "y0": 1100}, _even(2000)
    ),
    "toss": Experiment(
        "y'' = -g - mu*y'*abs(y')", {"g": 9800, "mu": 4e-5, "y0": -2e4, "dy0": 2e4}, _even(8)
    ),
    "ringing": Experiment(
        "u'' = -w^2*u - b*u'; y = u + c",
        {"w": 4e7, "b": 4e5, "u0": -2e-3, "du0": 5e4, "c": 1.2},
        _even(8e-6, 600),
        noise=0.1,
    ),
    "pendulum": Experiment(
        "y'' = -w2*sin(y) - q*y'*abs(y')",
        {"w2": 30, "q": 0.01, "y0": -1.9, "dy0": 1},
        _even(40, 800),
        noise=0.05,
    ),
    "softening spring": Experiment(
        "y'' = -k*y - c*y^3 - b*y'",
        {"k": 4e6, "c": -2e17, "b": 60, "y0": 2e-6, "dy0": -1e-3},
        _even(0.04, 300),
    ),
    "van der Pol": Experiment(
        "y'' = m*(1 - (y/a)^2)*y' - w2*y",
        {"m": 3e3, "a": 0.02, "w2": 4e6, "y0": 0.005, "dy0": -10},
        _even(0.03, 300),
    ),
    "driven": Experiment(
        "y'' = -k*y - b*y' + F*cos(w*t); y(0) = 0; y'(0) = 0",
        {"k": 400, "b": 1.5, "F": -3, "w": 13},
        _even(6, 300),
    ),
    "hidden prey": Experiment(
        "H' = a*H - b*H*y; y' = H*y - d*y",
        {"a": 0.002, "b": 4e-7, "d": 0.003, "H0": 0.007, "y0": 3000},
        _even(9000, 80),
    ),
    "predator and prey": Experiment(
        "H' = a*H - b*H*L; L' = c*H*L - d*L",
        {"a": 50, "b": 2e-2, "c": 3e-5, "d": 80, "H0": 5e6, "L0": 1e3},
        _even(0.8, 120),
        "H L",
        0.1,
    ),
    "Brusselator": Experiment(
        "X' = a - (b + d)*X + c*X^2*Y; Y' = b*X - c*X^2*Y",
        {"a": 1e-5, "b": 0.03, "c": 1e4, "d": 0.01, "X0": 1e-3, "Y0": 1e-3},
        _even(3000, 100),
        "X Y",
    ),
    "FitzHugh-Nagumo": Experiment(
        "V' = c*(V - V^3/3 + R); R' = -(V - a + b*R)/c",
        {"c": 3, "a": -0.2, "b": 0.2, "V0": -1, "R0": 1},
        _even(30, 150),
        "V",
        0.05,
    ),
    "epidemic": Experiment(
        "S + I -> E + I, b; E -> I, s; I -> R, g; S(0) = 5e6; E(0) = 0; I(0) = 20",
        {"b": 1.5e-7, "s": 0.3, "g": 0.15},
        _even(120),
        "I R",
    ),
    "infusion": Experiment(
        "y' = r*(t < t1) - (k + p)*y + q*P; P' = p*y - q*P; y(0) = 0; P(0) = 0",
        {"r": 2e-3, "t1": 1800, "k": 5e-4, "p": 1e-3, "q": 3e-4},
        _even(15000, 50),
        noise=0.01,
    ),
    "lag": Experiment(
        "G' = -ka*G*step(t - lag); B' = -G' - ke*B; G(0) = 500; B(0) = 0; y = B/V",
        {"ka": 0.03, "lag": 40, "ke": 0.002, "V": 4e4},
        np.geomspace(10, 1500, 24),
    ),
    "doses": Experiment(
        "y' = r*(mod(t, 12) < 0.5) - V*y/(K + y); y(0) = 0",
        {"r": 40, "V": 2.5, "K": 12},
        _even(70, 60, 1),
    ),
    "thermal analysis": Experiment(
        "a' = A*exp(-E/(8.314*t))*(1 - a)^n; a(400) = 0; y = m*(1 - a)",
        {"A": 1e9, "E": 1.2e5, "n": 1.4, "m": 12},
        _even(900, 120, 400),
        noise=0.005,
    ),
    "growth in logarithms": Experiment(
        "N' = r*N*(1 - N/K); y = log10(N)", {"r": 2e-4, "K": 3e9, "N0": 500}, _even(1.2e5)
    ),
    "Gompertz": Experiment("y' = r*y*ln(K/y)", {"r": 0.07, "K": 2e-6, "y0": 1e-8}, _even(90, 25)),
    "Monod": Experiment(
        "u = m*S/(K + S)*X; X' = u - d*X; S' = -u/Y",
        {"m": 1e-4, "K": 2e-3, "d": 1e-5, "Y": 4e10, "X0": 3e6, "S0": 0.01},
        _even(1.2e5),
        "X S",
    ),
    "repression": Experiment(
        "M' = a/(1 + (P/K)^n) - g*M; P' = b*M - d*P; M(0) = 0; P(0) = 0",
        {"a": 0.4, "K": 900, "n": 3, "g": 0.004, "b": 0.03, "d": 0.001},
        _even(4000, 50),
        "M P",
    ),
    "recombination": Experiment(
        "n' = -a*n - b*n^2; n(0) = 1e23; y = s*n^2 + c",
        {"a": 2e6, "b": 3e-16, "s": 1e-42, "c": 30},
        np.geomspace(1e-9, 2e-6, 60),
        noise=0.002,
    ),
    "tank": Experiment(
        "y' = q - k*sqrt(y)", {"q": -1e-5, "k": 2e-3, "y0": 0.4}, _even(420), noise=0.003
    ),
    "viral load": Experiment(
        "T' = -b*T*V; I' = b*T*V - d*I; V' = p*I - 10*V; T(0) = 4e8; I(0) = 0; y = log10(V)",
        {"b": 3e-5, "d": 2.5, "p": 0.012, "V0": 0.1},
        _even(8, 24, 0.3),
    ),
    "competitors": Experiment(
        "A' = A*(r1 + a11*A + a12*B + a13*C); B' = B*(r2 + a21*A + a22*B + a23*C)\n"
        "C' = C*(r3 + a31*A + a32*B)",
        {"r1": 1.0, "a11": -2e-7, "a12": -6e-4, "a13": -0.03, "r2": -0.5, "a21": 6e-7}
        | {"a22": -5e-5, "a23": -0.04, "r3": -0.4, "a31": 1e-7, "a32": 2e-4}
        | {"A0": 3e5, "B0": 500, "C0": 12},
        _even(25, 80),
        "A B C",
    ),
    "Lorenz": Experiment(
        "X' = s*(Y - X); Y' = X*(r - Z) - Y; Z' = X*Y + b*Z",
        {"s": 10, "r": 28, "b": -2.7, "X0": -6, "Y0": 5, "Z0": 25},
        _even(4, 200),
        "X Y Z",
    ),
    "shrinking sphere": Experiment(
        "y' = k*(1 - y)^n; y(0) = 0", {"k": 2e-4, "n": 0.45}, _even(14000, 60)
    ),
    "start before the points": Experiment(
        "y' = r*y*(1 - y/K) + m; y(1950) = y0",
        {"r": 0.08, "K": 4e7, "m": -6e4, "y0": 3e6},
        _even(2030, 60, 1940),
        noise=0.005,
    ),
}
