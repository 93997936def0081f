"""Connections, for both the users' databases and the store."""
