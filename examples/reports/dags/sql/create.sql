CREATE TABLE IF NOT EXISTS orders (day date, region text, item text, amount numeric NOT NULL);
CREATE TABLE IF NOT EXISTS daily_sales (day date, region text, orders integer, revenue numeric, PRIMARY KEY (day, region));
