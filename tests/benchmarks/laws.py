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

FRESH = _read("""
Rayleigh density | a*x*exp(-x^2/(2*s^2)) | a=2 s=3 | 0:12
Weibull density | a*(x/l)^(k - 1)*exp(-(x/l)^k) | a=5 l=4 k=2.7 | 0.1:10
Wien tail | a*exp(-b/x)/x^5 | a=100 b=5 | 0.4:5
Yukawa | a*exp(-x/l)/x | a=3 l=1.5 | 0.3:5
Buckingham | a*exp(-b*x) - c/x^6 | a=4000 b=3.6 c=60 | 2.2:6
Schottky anomaly | a*(d/x)^2*exp(d/x)/(1 + exp(d/x))^2 | a=8 d=12 | 1:40
Vogel-Fulcher | a*exp(b/(x - t)) | a=.01 b=500 t=140 | 260:400
Varshni | e - a*x^2/(x + b) | e=1.5 a=.00054 b=204 | 4:400
Bose occupation | a/(exp(d/x) - 1) + c | a=3 d=150 c=1 | 10:300
Cole-Cole loss | a*(x*t)^p/(1 + (x*t)^(2*p)) | a=4 t=.5 p=.8 | 0.05:20
Kubo-Toyabe | a*(1/3 + 2/3*(1 - (d*x)^2)*exp(-(d*x)^2/2)) | a=.25 d=.5 | 0:12
Ramsey fringes | a*exp(-(x/t)^2)*cos(w*x + p) + c | a=.5 t=6 w=4 p=.7 c=.5 | 0:10
Rabi on a decay | a*exp(-x/t)*cos(w*x) + b*exp(-x/s) | a=1 t=3 w=6 b=2 s=9 | 0:10
three Lorentzians | a/(1 + ((x-p)/u)^2) + b/(1 + ((x-q)/v)^2) + c/(1 + ((x-r)/w)^2) + d | a=4 p=2.5 u=.3 b=2 q=5 v=.5 c=3 r=7.6 w=.25 d=1 | 0:10
two dips on a slope | c + m*x - a/(1 + ((x-p)/w)^2) - b/(1 + ((x-q)/w)^2) | c=10 m=.1 a=3 p=3.5 b=2 q=6.5 w=.3 | 0:10
derivative line | a*(x - p)*exp(-(x-p)^2/w^2) + c | a=2 p=5 w=1 c=.3 | 0:10
three tones | a*sin(u*x + p) + b*sin(v*x + q) + c*sin(w*x + r) | a=1 u=2 p=1 b=.7 v=5.3 q=2 c=.5 w=8.9 r=.4 | 0:12
double logistic growth | a/(1 + exp(-k*(x-p))) + b/(1 + exp(-l*(x-q))) | a=1 k=1.5 p=5 b=.6 l=.9 q=16 | 0:24
Bateman with a lag | a*(exp(-k*max(x-t, 0)) - exp(-l*max(x-t, 0))) | a=10 k=.15 l=1.2 t=1 | 0:24
Ricker | a*x*exp(-b*x) | a=3 b=.2 | 0:30
Holling III and a slope | a*x^2/(k^2 + x^2) + b*x | a=10 k=3 b=.2 | 0:20
BET isotherm | v*c*x/((1 - x)*(1 + (c - 1)*x)) | v=2 c=40 | 0.01:0.8
Toth isotherm | q*x/(k^t + x^t)^(1/t) | q=5 k=2 t=.6 | 0.05:40
Tafel both branches | i*(exp(a*x) - exp(-b*x)) | i=1 a=20 b=14 | -0.15:0.15
Koutecky-Levich | 1/(a + b/sqrt(x)) | a=.2 b=3 | 10:400
Ramberg-Osgood | x/e + (x/k)^n | e=200 k=9 n=6 | 0:5
Carreau | a*(1 + (l*x)^2)^((n - 1)/2) | a=100 l=.5 n=.4 | 0.1:50
worm-like chain | a*(1/(4*(1 - x/l)^2) - 1/4 + x/l) | a=.08 l=17 | 1:14
Stribeck friction | a + b*exp(-(x/v)^2) + c*x | a=1 b=.6 v=.5 c=.15 | 0:4
Sellmeier | sqrt(1 + b*x^2/(x^2 - c)) | b=1.1 c=.012 | 0.2:1.2
diffusion front | a*erfc(x/l) | a=5 l=2 | 0:6
fluorescence correlation | a/(1 + x/t)/sqrt(1 + x/(25*t)) + c | a=.5 t=.4 c=1 | 0.01:10
catenary | a*cosh((x - p)/a) + c | a=2 p=4 c=1 | 0:9
entropy of mixing | -a*(x*ln(x) + (1 - x)*ln(1 - x)) | a=8.3 | 0.01:0.99
Kondo minimum | a + b*x^2 - c*ln(x) | a=10 b=.002 c=.5 | 1:40
Coulomb | a*x1*x2/x3^2 | a=9 | 1:4 1:4 1:3
pendulum on planets | a*sqrt(x1/x2) | a=6.28 | 0.2:2 2:25
Hall-Petch and heat | a + b/sqrt(x1) - c*x2 | a=70 b=600 c=.1 | 5:200 280:700
competitive inhibition | v*x1/(k*(1 + x2/i) + x1) | v=10 k=2 i=3 | 0.2:20 0:10
damped in space | a*exp(-x1/l)*cos(w*x2) | a=3 l=2 w=2.5 | 0:5 0:6
""")
"""These were written once the search had been tuned."""
