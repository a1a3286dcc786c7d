"""Tokens, values, dates and fuzzy matching."""
