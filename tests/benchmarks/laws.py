# ruff: noqa: E501
"""Laws that the catalogue lacks: a formula, its values, and the range of x or of each X."""


def _read(text):
    laws = {}
    for line in text.strip().splitlines():
        name, formula, values, ranges = (each.strip() for each in line.split("|"))
        pairs = (each.split("=") for each in values.split())
        ends = [tuple(map(float, each.split(":"))) for each in ranges.split()]
        laws[name] = formula, {k: float(v) for k, v in pairs}, ends[0] if len(ends) == 1 else [ends]
    return laws


TUNED_ON = _read("""
three decays | a*exp(-x/s) + b*exp(-x/t) + c*exp(-x/u) + d | a=9 s=.6 b=4 t=5 c=2 u=30 d=.2 | 0:120
four peaks | a*exp(-(x-p)^2/w^2) + b*exp(-(x-q)^2/w^2) + c*exp(-(x-r)^2/w^2) + d*exp(-(x-s)^2/w^2) + k | a=5 p=20 b=3 q=38 c=7 r=60 d=2 s=82 w=4 k=1 | 0:100
Planck in frequency | a*x^3/(exp(x/t) - 1) | a=2 t=1.9 | 1:21
Maxwell | a*x^2*exp(-x^2/t^2) | a=1 t=400 | 0:1400
gamma density | a*x^n*exp(-x/t) | a=3 n=2.4 t=2 | 0.1:25
Lennard-Jones | a/x^12 - b/x^6 | a=4 b=4 | 0.97:2.5
Morse | d*(1 - exp(-a*(x - r)))^2 | d=4.5 a=1.9 r=.75 | 0.4:4
square wave | a*sin(w*x) + b*sin(3*w*x) + c*sin(5*w*x) + d | a=1 b=.33 c=.2 w=2 d=.5 | 0:10
two damped waves | a*exp(-x/s)*cos(v*x + p) + b*exp(-x/t)*cos(w*x + q) | a=2 s=4 v=3 p=1 b=1 t=8 w=7.3 q=2 | 0:10
wave packet | a*exp(-(x-m)^2/s^2)*cos(w*x + p) | a=2 m=5 s=2 w=8 p=1 | 0:10
two steps | a/(1 + exp(-(x-p)/v)) + b/(1 + exp(-(x-q)/w)) + c | a=3 p=4 v=.3 b=5 q=9 w=.5 c=2 | 0:14
peak on a decay | a*exp(-x/t) + b/(1 + ((x-p)/w)^2) + c | a=10 t=20 b=3 p=40 w=3 c=1 | 0:100
Langevin | a*(coth(x/b) - b/x) | a=5 b=.4 | 0.05:6
Einstein | a*(t/x)^2*exp(t/x)/(exp(t/x) - 1)^2 | a=25 t=240 | 20:400
Antoine | exp(a - b/(x + c)) | a=16 b=3800 c=227 | 0:100
Steinhart-Hart | 1/(a + b*ln(x) + c*ln(x)^3) | a=.0011 b=.00024 c=9e-8 | 500:30000
relativistic energy | sqrt(m^2 + (c*x)^2) | m=.5 c=1 | 0:2
Lorentz factor | a/sqrt(1 - (x/c)^2) | a=1 c=3.4 | 0:2.9
van Deemter | a + b/x + c*x | a=.5 b=2 c=.1 | 0.5:25
Debye and electrons | a*x + b*x^3 | a=.7 b=.05 | 0.5:10
Cauchy dispersion | a + b/x^2 + c/x^4 | a=1.5 b=.004 c=.0003 | 0.25:1
Bloch relaxation | a*(1 - b*exp(-x/t))*exp(-x/s) | a=4 b=1.9 t=1 s=15 | 0:20
growing wave | a*x*sin(w*x + p) + c | a=.5 w=3 p=1 c=2 | 0:12
Fowler-Nordheim | a*x^2*exp(-b/x) | a=1 b=30 | 3:20
order parameter | a*(1 - x/t)^b | a=2 t=113 b=.35 | 10:100
rational | (a + b*x)/(1 + c*x + d*x^2) | a=1 b=3 c=-.5 d=.3 | 0:12
season and trend | a + b*x + c*x^2 + d*sin(w*x + p) | a=300 b=1 c=.05 d=4 w=6.3 p=1 | 0:10
bell-shaped dose | a/(1 + (k/x)^n)/(1 + x/q) | a=100 k=3 n=2.6 q=20 | 0.1:100
Curie-Weiss | c/(x - t) + d | c=3 t=40 d=.01 | 50:300
step and peak | a*erf((x-p)/v) + b*exp(-(x-q)^2/w^2) + c | a=1 p=4 v=.8 b=1.5 q=5.5 w=.6 c=1 | 0:10
ideal gas | a*x1*x2/x3 | a=8.3 | 1:5 200:400 1:10
Arrhenius and order | a*x1^n*exp(-b/x2) | a=1000 n=1.4 b=2000 | 0.1:3 280:420
parallel resistors | a*x1*x2/(x1 + x2) | a=1 | 1:10 1:10
two substrates | v*x1*x2/((a + x1)*(b + x2)) | v=10 a=2 b=.5 | 0.2:10 0.05:3
discharge | a*exp(-b*x1/x2) + c | a=5 b=1 c=1 | 0:10 1:5
""")
"""The search was tuned on these."""

FRESH = {}
