# Exported by `recall memory export`. Format 1.
- topic: How many items in order 1?
  text: How many items in order 1?
  sql: SELECT count(*) FROM order_items WHERE order_id = 1
  id: 4f7408d1e3c1
  kind: query
  author: owner
  created_at: '2026-12-31T00:33:55.404450+00:00'
  changed_at: '2026-12-31T00:33:55.404453+00:00'
  source: shop
  depends_on:
  - table: order_items
  - table: order_items
    column: order_id
    type: INTEGER
  details:
    dialect: sqlite
- topic: What is the revenue?
  text: What is the revenue?
  sql: SELECT sum(total_amount) FROM orders
  status: needs_review
  id: 0fe3946bed89
  kind: query
  status_reason: It cites "revenue", which was corrected.
  held_by: 359fffc17d94
  author: owner
  created_at: '2026-12-31T00:33:55.385173+00:00'
  changed_at: '2026-12-31T00:33:55.400200+00:00'
  source: shop
  depends_on:
  - table: orders
  - table: orders
    column: total_amount
    type: numeric(10, 2)
  cites:
  - 4850f1a45f67
  details:
    dialect: sqlite
    proposed: SELECT sum(total_amount) FROM orders WHERE status <> 'cancelled'
