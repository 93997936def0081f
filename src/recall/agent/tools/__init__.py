"""What a capable model may look at. Each look goes through the same guard, masks and `send_rows` as any query."""
