-- Each query runs on both SQLite and PostgreSQL.

-- question: How many orders are there in each status?
-- question: Show order status distribution
SELECT status, count(*) AS orders FROM orders GROUP BY status ORDER BY orders DESC;

-- question: How many orders are delivered?
SELECT count(*) AS orders FROM orders WHERE status = 'delivered';

-- question: How many orders are there?
-- question: How many orders were placed?
SELECT count(*) AS orders FROM orders;

-- question: How many customers are from Germany?
SELECT count(*) AS customers FROM customers WHERE country = 'Germany';

-- question: What is the total revenue?
SELECT round(sum(total_amount), 2) AS revenue FROM orders WHERE status <> 'cancelled';

-- question: What was the revenue in 2026?
SELECT round(sum(total_amount), 2) AS revenue
FROM orders
WHERE status <> 'cancelled' AND created_at >= '2026-01-01' AND created_at < '2027-01-01';

-- question: Show monthly revenue
-- question: What is the revenue by month?
SELECT substr(CAST(created_at AS text), 1, 7) AS month, round(sum(total_amount), 2) AS revenue
FROM orders
WHERE status <> 'cancelled'
GROUP BY month
ORDER BY month;

-- question: What is the revenue by category?
-- question: Which categories contribute most to revenue?
SELECT categories.name AS category, round(sum(quantity * unit_price), 2) AS revenue
FROM order_items
JOIN orders ON orders.id = order_items.order_id
JOIN products ON products.id = order_items.product_id
JOIN categories ON categories.id = products.category_id
WHERE orders.status <> 'cancelled'
GROUP BY categories.name
ORDER BY revenue DESC;

-- question: Which 5 customers spent the most?
SELECT full_name, round(sum(total_amount), 2) AS revenue
FROM customers
JOIN orders ON orders.customer_id = customers.id
WHERE status <> 'cancelled'
GROUP BY customers.id, full_name
ORDER BY revenue DESC
LIMIT 5;

-- question: Which 3 products sold the most units?
SELECT products.name AS product, sum(quantity) AS units
FROM order_items
JOIN orders ON orders.id = order_items.order_id
JOIN products ON products.id = order_items.product_id
WHERE orders.status <> 'cancelled'
GROUP BY products.name
ORDER BY units DESC
LIMIT 3;

-- question: What is the average order value?
SELECT round(avg(total_amount), 2) AS average_order_value FROM orders WHERE status <> 'cancelled';

-- question: What is the cancellation rate?
SELECT round(100.0 * count(*) FILTER (WHERE status = 'cancelled') / count(*), 1) AS cancelled_percent FROM orders;

-- question: List customers with their e-mail and phone who spent more than $500
SELECT full_name, email, phone, round(sum(total_amount), 2) AS revenue
FROM customers
JOIN orders ON orders.customer_id = customers.id
WHERE status <> 'cancelled'
GROUP BY customers.id, full_name, email, phone
HAVING sum(total_amount) > 500
ORDER BY revenue DESC;

-- question: Show order amounts over the last 6 months
WITH dated AS (
    SELECT id, created_at, total_amount,
           CAST(substr(CAST(created_at AS text), 1, 4) AS integer) * 12
               + CAST(substr(CAST(created_at AS text), 6, 2) AS integer) AS month_number
    FROM orders
)
SELECT id, created_at, total_amount
FROM dated
WHERE (SELECT max(month_number) FROM dated) - month_number < 6
ORDER BY created_at;
