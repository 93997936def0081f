"""Finds queries that run, and mislead."""
