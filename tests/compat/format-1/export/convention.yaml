# Exported by `recall memory export`. Format 1.
- topic: http-client
  scope: src/**
  text: Use httpx.
  check:
    forbid_import: requests
  id: 4d9550cfa3f0
  kind: convention
  author: owner
  created_at: '2026-12-25T16:03:20.639739+00:00'
  changed_at: '2026-12-25T16:03:20.639744+00:00'
