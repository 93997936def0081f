"""Turns a question's events into spans, metrics and logs. None of them holds a question, a query or a row."""
