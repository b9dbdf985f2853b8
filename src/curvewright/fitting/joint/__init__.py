"""A global fit: one model for several data sets, which share some of its parameters.

``cost`` makes of them a problem in the shared parameters alone, ``search`` finds its minimum, and
``run`` judges it and gives each data set its share of the result.
"""
