"""The model panel: the formula, the parameters, the errors and the fit."""
