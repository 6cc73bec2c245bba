-- A full join of orders and prices. The column .join is 1 for a row from the left alone, 2 for one
-- from the right alone and 3 for a match.
CREATE TABLE q(id INTEGER, quantity INTEGER);
INSERT INTO q VALUES (2, 5), (1, 6), (4, 8);
CREATE TABLE p(id INTEGER, item TEXT, price INTEGER);
INSERT INTO p VALUES (1, 'dates', 40), (2, 'cherries', 30), (3, 'bananas', 20);

SELECT * FROM fjoin('q', 'p', 'id', 'full');

-- The same join as a table, which is live like a view and works in every host.
CREATE VIRTUAL TABLE temp.orders USING fjoin('q', 'p', 'id', 'left, indicate=false');
SELECT item, quantity * price AS total FROM orders;
