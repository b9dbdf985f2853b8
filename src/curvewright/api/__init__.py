"""The public Python functions, which ``curvewright`` exports."""
