"""Puts right, from the schema alone, the faults that a small model makes again and again."""
