# Exported by `recall memory export`. Format 1.
- topic: currency
  text: Amounts are euros.
  id: 767354505c26
  kind: rule
  author: owner
  created_at: '2026-12-31T01:02:25.082088+00:00'
  changed_at: '2026-12-31T01:02:25.085942+00:00'
  source: shop
- topic: Größe
  text: 東京
  status: forgotten
  id: 7d479ff17e3b
  kind: rule
  author: owner
  created_at: '2026-12-31T01:02:25.063626+00:00'
  changed_at: '2026-12-31T01:02:25.067621+00:00'
  source: shop
- topic: revenue
  text: Revenue is gross.
  status: superseded
  id: 242a3783fd5c
  kind: rule
  superseded_by: ea541b09829e
  author: owner
  created_at: '2026-12-31T01:02:25.034403+00:00'
  changed_at: '2026-12-31T01:02:25.051278+00:00'
  source: shop
- topic: revenue
  text: Revenue is net.
  check:
    require: status <> 'cancelled'
    table: orders
  version: 2
  id: ea541b09829e
  kind: rule
  supersedes: 242a3783fd5c
  author: owner
  created_at: '2026-12-31T01:02:25.044444+00:00'
  changed_at: '2026-12-31T01:02:25.051482+00:00'
  source: shop
  depends_on:
  - table: orders
  - table: orders
    column: status
    type: TEXT
  details:
    since: '2026-12-31T01:02:25.034403+00:00'
