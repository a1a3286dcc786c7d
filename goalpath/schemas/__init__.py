"""The data that every other part exchanges, and how it is stored."""
