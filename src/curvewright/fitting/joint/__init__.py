"""A global fit: several data sets, each with a formula, which share some parameters by name.

``cost`` makes of them a problem in the shared parameters alone, ``search`` finds its minimum, and
``run`` judges it and gives each data set its share of the result.
"""
