"""Several data sets and fits: their list, global fits and batches."""
