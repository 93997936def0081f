# Exported by `recall memory export`. Format 1.
- topic: How many items in order 1?
  text: How many items in order 1?
  sql: SELECT count(*) FROM order_items WHERE order_id = 1
  id: 1fb2ddd2406e
  kind: query
  author: owner
  created_at: '2026-12-31T01:02:25.057674+00:00'
  changed_at: '2026-12-31T01:02:25.057677+00:00'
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
  id: d3489405f126
  kind: query
  status_reason: It cites "revenue", which was corrected.
  held_by: ea541b09829e
  author: owner
  created_at: '2026-12-31T01:02:25.040574+00:00'
  changed_at: '2026-12-31T01:02:25.054070+00:00'
  source: shop
  depends_on:
  - table: orders
  - table: orders
    column: total_amount
    type: numeric(10, 2)
  cites:
  - 242a3783fd5c
  details:
    dialect: sqlite
    proposed: SELECT sum(total_amount) FROM orders WHERE status <> 'cancelled'
