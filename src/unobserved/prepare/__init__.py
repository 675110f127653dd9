"""The validation boundary: a table as people have it in, a sample that methods can trust out."""

from unobserved.prepare.pipeline import prepare
from unobserved.prepare.prepared import Prepared

__all__ = ["Prepared", "prepare"]
