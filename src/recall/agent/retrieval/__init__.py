"""Steps 2 to 4: the notes, tables, values and examples that a question needs."""
