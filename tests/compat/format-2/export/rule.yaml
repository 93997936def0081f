# Exported by `recall memory export`. Format 1.
- topic: currency
  text: Amounts are euros.
  id: 18a11c4a52d9
  kind: rule
  author: owner
  created_at: '2026-12-31T00:33:55.430049+00:00'
  changed_at: '2026-12-31T00:33:55.433957+00:00'
  source: shop
- topic: Größe
  text: 東京
  status: forgotten
  id: 551ac93d9c2d
  kind: rule
  author: owner
  created_at: '2026-12-31T00:33:55.411352+00:00'
  changed_at: '2026-12-31T00:33:55.415102+00:00'
  source: shop
- topic: revenue
  text: Revenue is gross.
  status: superseded
  id: 4850f1a45f67
  kind: rule
  superseded_by: 359fffc17d94
  author: owner
  created_at: '2026-12-31T00:33:55.379509+00:00'
  changed_at: '2026-12-31T00:33:55.396961+00:00'
  source: shop
- topic: revenue
  text: Revenue is net.
  check:
    require: status <> 'cancelled'
    table: orders
  version: 2
  id: 359fffc17d94
  kind: rule
  supersedes: 4850f1a45f67
  author: owner
  created_at: '2026-12-31T00:33:55.389839+00:00'
  changed_at: '2026-12-31T00:33:55.397335+00:00'
  source: shop
  depends_on:
  - table: orders
  - table: orders
    column: status
    type: TEXT
  details:
    since: '2026-12-31T00:33:55.379509+00:00'
