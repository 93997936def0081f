"""Step 1: from a message and the chat so far to an `Intent`."""
