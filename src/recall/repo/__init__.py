"""Coding memory: reading a repository, briefing an agent, and checking its edits."""
