metrics:
  - name: revenue
    definition: Money from orders that were not cancelled.
    table: orders
    formula: sum(total_amount)
    filters: ["status <> 'cancelled'"]
    time: created_at
    synonyms: [sales, spending]
  - name: buyers
    definition: Customers who placed an order.
    table: orders
    formula: count(DISTINCT customer_id)
    time: created_at
  - name: revenue per buyer
    definition: Revenue for each customer who placed an order.
    formula: revenue / buyers
  - name: average order value
    definition: The mean amount of the orders that were not cancelled.
    table: orders
    formula: avg(total_amount)
    filters: ["status <> 'cancelled'"]
    time: created_at
  - name: cancellation rate
    definition: The percentage of all orders that were cancelled.
    table: orders
    formula: 100.0 * count(*) FILTER (WHERE status = 'cancelled') / count(*)
    time: created_at
