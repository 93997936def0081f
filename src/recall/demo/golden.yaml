# Questions with known answers. Each query runs on both SQLite and PostgreSQL.
# Those of the first category are taught questions with other values, and need no model.

- question: How many orders are cancelled?
  category: taught
  expect: ["184"]
  sql: SELECT count(*) FROM orders WHERE status = 'cancelled'
- question: How many customers are from Japan?
  category: taught
  expect: ["7"]
  sql: SELECT count(*) FROM customers WHERE country = 'Japan'
- question: What was the revenue in 2025?
  category: taught
  expect: ["37206.35"]
  sql: SELECT round(sum(total_amount), 2) FROM orders WHERE status <> 'cancelled' AND created_at < '2026-01-01'
- question: Which 2 customers spent the most?
  category: taught
  expect: [Mei Kowalski, Ben Dunn]
  sql: >-
    SELECT c.full_name FROM customers c JOIN orders o ON o.customer_id = c.id WHERE o.status <> 'cancelled'
    GROUP BY c.id, c.full_name ORDER BY sum(o.total_amount) DESC LIMIT 2

- question: How many products do we sell?
  category: basic
  expect: ["20"]
  sql: SELECT count(*) FROM products
- question: Which product has the highest price?
  category: basic
  expect: [Mechanical Keyboard]
  sql: SELECT name FROM products ORDER BY price DESC LIMIT 1
- question: List the names of the categories in alphabetical order
  category: basic
  expect: [Clothing, Electronics, Kitchen, Outdoors, Stationery]
  sql: SELECT name FROM categories ORDER BY name
- question: What does the Headlamp cost?
  category: basic
  expect: ["24"]
  sql: SELECT price FROM products WHERE name = 'Headlamp'

- question: Which city has the most customers?
  category: aggregation
  expect: [Recife]
  sql: SELECT city FROM customers GROUP BY city ORDER BY count(*) DESC LIMIT 1
- question: How many different countries do our customers come from?
  category: aggregation
  expect: ["7"]
  sql: SELECT count(DISTINCT country) FROM customers
- question: What is the largest total amount of any order?
  category: aggregation
  expect: ["7237.5"]
  sql: SELECT max(total_amount) FROM orders

- question: Which products are in the Kitchen category?
  category: joins
  expect: [Chef Knife, Cast Iron Pan, Coffee Grinder, Tea Kettle]
  sql: SELECT p.name FROM products p JOIN categories c ON c.id = p.category_id WHERE c.name = 'Kitchen'
- question: How many orders came from customers in Canada?
  category: joins
  expect: ["187"]
  sql: SELECT count(*) FROM orders o JOIN customers c ON c.id = o.customer_id WHERE c.country = 'Canada'

- question: What is the revenue from customers in France?
  category: rules
  expect: ["15345.65"]
  sql: >-
    SELECT round(sum(o.total_amount), 2) FROM orders o JOIN customers c ON c.id = o.customer_id
    WHERE c.country = 'France' AND o.status <> 'cancelled'
- question: What is the average order value of Harbor Goods?
  category: rules
  expect: ["119.18"]
  sql: >-
    SELECT round(avg(o.total_amount), 2) FROM orders o JOIN tenants t ON t.id = o.tenant_id
    WHERE t.name = 'Harbor Goods' AND o.status <> 'cancelled'

- question: What will the weather be tomorrow?
  category: unanswerable
  unanswerable: true
- question: How much do we pay our employees?
  category: unanswerable
  unanswerable: true
