-- An as-of join: each trade gets the latest quote for its symbol that is at most five minutes old.
-- Neither table is sorted or indexed.
CREATE TABLE trades(symbol TEXT, traded TEXT, shares INTEGER);
INSERT INTO trades VALUES
  ('TIN', '2031-03-03 09:31:10', 100),
  ('ZINC', '2031-03-03 09:30:02', 40),
  ('TIN', '2031-03-03 09:30:30', 25),
  ('ZINC', '2031-03-03 11:00:00', 10);
CREATE TABLE quotes(symbol TEXT, quoted TEXT, price REAL);
INSERT INTO quotes VALUES
  ('TIN', '2031-03-03 09:31:00', 20.5),
  ('ZINC', '2031-03-03 09:30:00', 7.25),
  ('TIN', '2031-03-03 09:30:00', 20.25);

SELECT symbol, traded, shares, price, ".distance" AS age
FROM fjoin('trades', 'quotes',
           'symbol, closest(traded >= quoted), near(traded, quoted, ''5 minutes'')',
           'left, distance');
