"""Turns the rules in AGENTS.md and its kin into conventions, and keeps the two in step."""
