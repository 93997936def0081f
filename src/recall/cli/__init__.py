"""Commands and terminal rendering."""
