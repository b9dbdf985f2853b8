"""Nodes that take a solve to evaluate: rate equations, roots, integrals and convolutions."""
