"""The units of parameters, and the conversions that the units of columns call for."""
