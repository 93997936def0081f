"""What rows say, worked out by code."""
