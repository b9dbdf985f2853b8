"""The plots of a surface: maps of the data, the model and the residuals, and cuts through them."""
