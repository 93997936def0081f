"""Frozen values, events, errors and the ports. Depends on nothing else in Recall."""
