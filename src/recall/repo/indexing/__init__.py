"""Reads a repository as evidence: instructions, docs, manifests, an outline of the code, and fix commits."""
