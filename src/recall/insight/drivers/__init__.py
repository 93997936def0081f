"""Where a metric's change lies: the arithmetic, the tests against noise, and the account of it."""
