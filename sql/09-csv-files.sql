-- .import makes every column text, and keys typed by people rarely agree. Ask the summary first.
.import --csv sql/data/orders.csv orders
.import --csv sql/data/customers.csv customers

SELECT item, value FROM fjoin_summary('orders', 'customers', 'customer')
WHERE item IN ('left_rows', 'left_only', 'hint');

-- Then follow its hints. Expressions are as fast as columns.
SELECT customer, spent, city
FROM fjoin('orders', 'customers',
           'nullif(trim(x.customer), '''') = trim(y.customer) COLLATE NOCASE', 'lookup');
