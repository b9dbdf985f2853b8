"""Curvewright."""
