"""Figures and text made from a data set and its fit."""
