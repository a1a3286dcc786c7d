"""Readers of users' files that tell the format by the content."""
