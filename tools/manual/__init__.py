"""Checks the README and docs/: their examples, their links and the reference pages."""
