"""Token ids in, text that is safe to show out."""
