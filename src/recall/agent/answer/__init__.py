"""Step 7: findings, charts, prose and confidence."""
