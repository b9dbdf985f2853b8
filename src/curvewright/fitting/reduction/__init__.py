"""Fewer points in place of many, for speed, as far as ``Model.permits`` allows.

``points`` thins and averages arrays, ``sample`` makes the search's small data sets from them, and
``problems`` makes smaller problems for the solvers, the verdict and the analyses. Where a model
forbids a short cut, each gives all the points back, so that the answer is slower but the same.
"""
