- table: tenants
  description: The two shops that share this database.
- table: customers
  description: People who have an account. Some have never ordered.
  columns:
    created_at: When they signed up.
- table: products
  description: The catalogue, shared by both tenants.
  columns:
    price: Today's list price in US dollars.
  joins: [products.category_id = categories.id]
- table: categories
  description: Each product is in one category.
- table: orders
  description: One row for each order.
  columns:
    status: The latest status.
    total_amount: The sum of its items in US dollars.
  joins: [orders.customer_id = customers.id]
- table: order_items
  description: One row for each product in an order.
  joins: [order_items.order_id = orders.id, order_items.product_id = products.id]
  quirks:
    - After a join to order_items, sum quantity * unit_price, because total_amount would repeat.
- table: order_status_history
  description: One row for each change of an order's status.
  joins: [order_status_history.order_id = orders.id]
  quirks:
    - from_status is NULL in an order's first row.
