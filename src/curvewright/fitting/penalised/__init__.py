"""Ridge and lasso: linear models whose standardised coefficients are held back by a penalty."""
