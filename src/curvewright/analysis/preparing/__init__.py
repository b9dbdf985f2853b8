"""Smoothing, calculus, baselines, statistics, bins and spectra, each as a linear map."""
