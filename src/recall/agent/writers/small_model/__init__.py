"""All that is special to a small model: a short prompt, autofix, fewer repairs, and code that declines for it."""
