"""Finds the best fit of rate equations with no starting values.

``scales`` reads sizes and times from the data, and ``balance`` draws candidates whose terms have
those sizes. Where states were measured, ``matching`` improves some of them without a solve.
``descents`` takes the best downhill in the logarithms of their parameters, with rough solves.
``rounds`` goes on until the best fit convinces, and leaves the rest to ``finalists``.
"""
