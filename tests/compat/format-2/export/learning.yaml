# Exported by `recall memory export`. Format 1.
- topic: order_items.amount
  text: order_items has no `amount`; use `quantity`.
  reason: 'Learned while answering: What is the largest line?'
  id: 59c3b55ddb5e
  kind: learning
  authority: learned
  created_at: '2026-12-31T01:02:25.135653+00:00'
  changed_at: '2026-12-31T01:02:25.135656+00:00'
  source: shop
  depends_on:
  - table: order_items
  - table: order_items
    column: quantity
    type: INTEGER
  details:
    absent:
    - order_items
    - amount
