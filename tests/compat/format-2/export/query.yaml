# Exported by `recall memory export`. Format 1.
- topic: How many items in order 1?
  text: How many items in order 1?
  sql: SELECT count(*) FROM order_items WHERE order_id = 1
  id: 48c7612708df
  kind: query
  author: owner
  created_at: '2026-12-30T02:20:36.986008+00:00'
  changed_at: '2026-12-30T02:20:36.986010+00:00'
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
  id: 2f9a4ef561d7
  kind: query
  status_reason: It cites "revenue", which was corrected.
  held_by: d07cea762966
  author: owner
  created_at: '2026-12-30T02:20:36.971984+00:00'
  changed_at: '2026-12-30T02:20:36.983118+00:00'
  source: shop
  depends_on:
  - table: orders
  - table: orders
    column: total_amount
    type: numeric(10, 2)
  cites:
  - 01eaa71f0dbe
  details:
    dialect: sqlite
    proposed: SELECT sum(total_amount) FROM orders WHERE status <> 'cancelled'
