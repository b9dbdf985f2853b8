"""The verdict, the fitted values and past fits."""
