"""Holds every way of running a program against NumPy and exact arithmetic."""
