"""Runs golden questions, and grades the answers."""
