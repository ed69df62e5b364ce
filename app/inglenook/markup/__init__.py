"""Markdown and formulas, free of Qt: shared by the transcript and the exporters."""
