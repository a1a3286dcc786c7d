"""The only door to language models and embedders."""
