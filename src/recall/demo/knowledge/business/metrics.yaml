metrics:
  - name: revenue
    definition: Money from orders that were not cancelled.
    table: orders
    formula: sum(total_amount)
    filters: ["status <> 'cancelled'"]
    synonyms: [sales, spending]
  - name: average order value
    definition: Revenue divided by the number of orders that were not cancelled.
    table: orders
    formula: avg(total_amount)
    filters: ["status <> 'cancelled'"]
  - name: cancellation rate
    definition: The percentage of all orders that were cancelled.
    table: orders
    formula: 100.0 * count(*) FILTER (WHERE status = 'cancelled') / count(*)
