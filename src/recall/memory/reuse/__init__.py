"""Answers a question from a stored query that means the same. A wrong reuse is far worse than none."""
