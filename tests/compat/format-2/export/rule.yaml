# Exported by `recall memory export`. Format 1.
- topic: currency
  text: Amounts are euros.
  id: d36ea5110971
  kind: rule
  author: owner
  created_at: '2026-12-30T02:20:37.001079+00:00'
  changed_at: '2026-12-30T02:20:37.003637+00:00'
  source: shop
- topic: Größe
  text: 東京
  status: forgotten
  id: a56b4a6a86bd
  kind: rule
  author: owner
  created_at: '2026-12-30T02:20:36.990636+00:00'
  changed_at: '2026-12-30T02:20:36.992520+00:00'
  source: shop
- topic: revenue
  text: Revenue is gross.
  status: superseded
  id: 01eaa71f0dbe
  kind: rule
  superseded_by: d07cea762966
  author: owner
  created_at: '2026-12-30T02:20:36.968197+00:00'
  changed_at: '2026-12-30T02:20:36.980501+00:00'
  source: shop
- topic: revenue
  text: Revenue is net.
  check:
    require: status <> 'cancelled'
    table: orders
  version: 2
  id: d07cea762966
  kind: rule
  supersedes: 01eaa71f0dbe
  author: owner
  created_at: '2026-12-30T02:20:36.974782+00:00'
  changed_at: '2026-12-30T02:20:36.980818+00:00'
  source: shop
  depends_on:
  - table: orders
  - table: orders
    column: status
    type: TEXT
  details:
    since: '2026-12-30T02:20:36.968197+00:00'
