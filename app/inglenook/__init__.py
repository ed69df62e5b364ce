"""Inglenook. The command line is the public interface; every module in here is private."""

__version__ = "0.1.0"
