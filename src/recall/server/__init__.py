"""The HTTP API, MCP over HTTP, and the page."""
