"""How well a fit is known: intervals, contours, resampling, bands and calibration."""
