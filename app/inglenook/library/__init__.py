"""Finding, fetching and converting models."""
