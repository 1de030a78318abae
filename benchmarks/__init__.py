"""Subfloor beside its peers. See docs/performance.md for the method."""
