"""The default."""

from unobserved.methods.pair.anm import fit

__all__ = ["fit"]
