"""Recognises personal data and secrets: in text, by a name, and by a whole column's values."""
