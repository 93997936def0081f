"""Pure functions over SQL: the guard, the masks, and what a query says."""
