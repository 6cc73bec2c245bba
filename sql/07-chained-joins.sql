-- A join is a table, so it can be the source of the next. `lookup` fails if a key has two partners,
-- so no step can multiply the rows.
CREATE TABLE sales(day TEXT, shop INTEGER, amount REAL);
INSERT INTO sales VALUES ('2031-01-10', 1, 100), ('2031-02-20', 2, 80), ('2031-02-21', 1, 50);
CREATE TABLE shops(shop INTEGER, currency TEXT);
INSERT INTO shops VALUES (1, 'EUR'), (2, 'CHF');
CREATE TABLE rates(currency TEXT, since TEXT, rate REAL);
INSERT INTO rates VALUES ('EUR', '2031-01-01', 1.25), ('EUR', '2031-02-01', 1.5), ('CHF', '2031-01-01', 1.75);

CREATE VIRTUAL TABLE temp.located USING fjoin('sales', 'shops', 'shop', 'lookup');
CREATE VIRTUAL TABLE temp.priced USING fjoin('located', 'rates', 'currency, closest(day >= since)', 'exact');
SELECT day, shop, currency, amount * rate AS dollars FROM priced;
