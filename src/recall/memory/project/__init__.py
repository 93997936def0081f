"""The memory as a coding agent meets it: conventions, their checks, and the repository's evidence."""
