-- What changed between two copies of a table. Attach a real file in place of :memory:.
ATTACH ':memory:' AS old;
CREATE TABLE old.stock(sku TEXT PRIMARY KEY, amount INTEGER, note TEXT);
INSERT INTO old.stock VALUES ('bolt', 10, NULL), ('nut', 25, NULL), ('rivet', 5, 'last few');
CREATE TABLE main.stock(sku TEXT PRIMARY KEY, amount INTEGER, note TEXT);
INSERT INTO main.stock VALUES ('bolt', 10, NULL), ('nut', 20, NULL), ('washer', 90, NULL);

CREATE VIRTUAL TABLE temp.diff USING fjoin('old.stock', 'main.stock', 'sku', 'full, suffixes=(_old, _new)');
SELECT CASE ".join" WHEN 1 THEN 'removed' WHEN 2 THEN 'added' ELSE 'changed' END AS change,
       sku, amount_old, amount_new
FROM diff
WHERE ".join" <> 3 OR (amount_old, note_old) IS NOT (amount_new, note_new);

-- Without knowing the key: the new rows that equal no old row, taking NULL as equal to NULL.
SELECT sku, amount FROM fjoin('main.stock', 'old.stock', '*', 'anti, match.na');
