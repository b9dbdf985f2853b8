"""Solves rate equations, with the sensitivities of their states.

``linear`` has the exact solution for constant coefficients. Any other system goes to LSODA, in
``stepping``, which calls a function from ``compiled`` and starts anew at each of the ``switches``.
"""
