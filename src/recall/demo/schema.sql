CREATE TABLE tenants (
    id integer PRIMARY KEY,
    name text NOT NULL
);
CREATE TABLE categories (
    id integer PRIMARY KEY,
    name text NOT NULL
);
CREATE TABLE products (
    id integer PRIMARY KEY,
    category_id integer NOT NULL REFERENCES categories (id),
    name text NOT NULL,
    price numeric(10, 2) NOT NULL
);
CREATE TABLE customers (
    id integer PRIMARY KEY,
    tenant_id integer NOT NULL REFERENCES tenants (id),
    full_name text NOT NULL,
    email text NOT NULL,
    phone text,
    city text NOT NULL,
    country text NOT NULL,
    created_at timestamp NOT NULL
);
CREATE TABLE orders (
    id integer PRIMARY KEY,
    tenant_id integer NOT NULL REFERENCES tenants (id),
    customer_id integer NOT NULL REFERENCES customers (id),
    status text NOT NULL,
    total_amount numeric(10, 2) NOT NULL,
    created_at timestamp NOT NULL
);
CREATE TABLE order_items (
    id integer PRIMARY KEY,
    tenant_id integer NOT NULL REFERENCES tenants (id),
    order_id integer NOT NULL REFERENCES orders (id),
    product_id integer NOT NULL REFERENCES products (id),
    quantity integer NOT NULL,
    unit_price numeric(10, 2) NOT NULL
);
CREATE TABLE order_status_history (
    id integer PRIMARY KEY,
    tenant_id integer NOT NULL REFERENCES tenants (id),
    order_id integer NOT NULL REFERENCES orders (id),
    from_status text,
    to_status text NOT NULL,
    changed_at timestamp NOT NULL
);
CREATE INDEX orders_by_customer ON orders (customer_id);
CREATE INDEX order_items_by_order ON order_items (order_id);
CREATE INDEX order_status_history_by_order ON order_status_history (order_id);
