INSERT INTO daily_sales
SELECT day, region, count(*), sum(amount) FROM orders WHERE day = %(day)s GROUP BY day, region
ON CONFLICT (day, region) DO UPDATE SET orders = excluded.orders, revenue = excluded.revenue
RETURNING region, orders, revenue
