"""From a question to a saved answer."""
