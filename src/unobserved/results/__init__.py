"""Immutable, labelled results: all that reports and exports know about."""
