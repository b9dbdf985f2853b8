"""A frozen request in, a frozen result out."""
