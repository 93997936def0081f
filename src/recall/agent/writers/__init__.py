"""Step 5: from a grounded question to queries. `order.py` says who is tried first."""
