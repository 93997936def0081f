"""How people change what is known: teaching, corrections, feedback, loading and importing."""
