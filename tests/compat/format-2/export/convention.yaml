# Exported by `recall memory export`. Format 1.
- topic: http-client
  scope: src/**
  text: Use httpx.
  check:
    forbid_import: requests
  id: f33784f30610
  kind: convention
  author: owner
  created_at: '2026-12-30T02:20:36.988648+00:00'
  changed_at: '2026-12-30T02:20:36.988650+00:00'
