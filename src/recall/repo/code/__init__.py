"""Reads source code, shell commands and diffs as text. Nothing is ever run."""
