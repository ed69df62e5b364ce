"""Engines, and the child processes that host them."""
