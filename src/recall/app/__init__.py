"""The Recall class, its settings, and the only wiring."""
