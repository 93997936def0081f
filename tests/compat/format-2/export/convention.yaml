# Exported by `recall memory export`. Format 1.
- topic: http-client
  scope: src/**
  text: Use httpx.
  check:
    forbid_import: requests
  id: 4b652436ae07
  kind: convention
  author: owner
  created_at: '2026-12-31T00:33:55.408254+00:00'
  changed_at: '2026-12-31T00:33:55.408256+00:00'
