"""A note's life, and how notes are found."""
