"""Results as data.

``rows`` has a row for each member of a fit, and ``headings`` the columns that such rows make.
``peaks`` has the same for a sum of peaks. ``copies`` lays either out as a table, and ``listings``
keeps a table of the project filled with that. ``correlations`` finds what the results have in
common, and ``covariances`` hands it on to that table's formulas and fits.
"""
