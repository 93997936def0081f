"""Metrics: compiling their definitions to SQL, and telling whether other SQL agrees with them. It runs nothing."""
