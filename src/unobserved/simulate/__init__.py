"""Simulated systems whose answer is known."""

from unobserved.simulate.networks import System, demo_system, network

__all__ = ["System", "demo_system", "network"]
