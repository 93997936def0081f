"""Files that people write, read into notes."""
