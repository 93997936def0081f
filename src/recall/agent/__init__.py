"""The seven steps from a question to an answer. `pipeline` shows their order."""
