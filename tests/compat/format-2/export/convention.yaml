# Exported by `recall memory export`. Format 1.
- topic: http-client
  scope: src/**
  text: Use httpx.
  check:
    forbid_import: requests
  id: ee5ce8305004
  kind: convention
  author: owner
  created_at: '2026-12-31T01:02:25.060549+00:00'
  changed_at: '2026-12-31T01:02:25.060551+00:00'
