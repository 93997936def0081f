# Exported by `recall memory export`. Format 1.
- topic: How many items in order 1?
  text: How many items in order 1?
  sql: SELECT count(*) FROM order_items WHERE order_id = 1
  id: 8e69fccb098d
  kind: query
  author: owner
  created_at: '2026-12-25T16:03:20.633697+00:00'
  changed_at: '2026-12-25T16:03:20.633705+00:00'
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
  id: 4e22ca7c4f45
  kind: query
  status_reason: It cites "revenue", which was corrected.
  held_by: 071438c972f9
  author: owner
  created_at: '2026-12-25T16:03:20.601420+00:00'
  changed_at: '2026-12-25T16:03:20.625504+00:00'
  source: shop
  depends_on:
  - table: orders
  - table: orders
    column: total_amount
    type: numeric(10, 2)
  cites:
  - ca52a06d1d6c
  details:
    dialect: sqlite
