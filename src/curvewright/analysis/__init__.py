"""What more a finished fit can tell: intervals, predictions, diagnostics and comparisons."""
