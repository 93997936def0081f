# Exported by `recall memory export`. Format 1.
- topic: currency
  text: Amounts are euros.
  id: 05b89819e199
  kind: rule
  author: owner
  created_at: '2026-12-25T16:03:20.690053+00:00'
  changed_at: '2026-12-25T16:03:20.698139+00:00'
  source: shop
- topic: Größe
  text: 東京
  status: forgotten
  id: 2f3343eceadb
  kind: rule
  author: owner
  created_at: '2026-12-25T16:03:20.645486+00:00'
  changed_at: '2026-12-25T16:03:20.655677+00:00'
  source: shop
- topic: revenue
  text: Revenue is gross.
  status: superseded
  id: ca52a06d1d6c
  kind: rule
  superseded_by: 071438c972f9
  author: owner
  created_at: '2026-12-25T16:03:20.545565+00:00'
  changed_at: '2026-12-25T16:03:20.622448+00:00'
  source: shop
- topic: revenue
  text: Revenue is net.
  check:
    require: status <> 'cancelled'
    table: orders
  version: 2
  id: 071438c972f9
  kind: rule
  supersedes: ca52a06d1d6c
  author: owner
  created_at: '2026-12-25T16:03:20.609270+00:00'
  changed_at: '2026-12-25T16:03:20.623279+00:00'
  source: shop
  depends_on:
  - table: orders
  - table: orders
    column: status
    type: TEXT
  details:
    since: '2026-12-25T16:03:20.545565+00:00'
