"""Takes a formula's operators apart, so that units can be converted inside them."""

ALONG_X = ("convolve", "broaden")
"""The operators whose body is a function of x, and whose last arguments are a length and x."""
BETWEEN_LIMITS = ("integral", "root_between")
"""Those whose last arguments are the limits of what they run over."""
