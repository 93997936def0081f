"""A source behind the guard: its schema, profiles, stored values and whole results."""
