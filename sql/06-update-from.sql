-- Writes a join's answer back. .left_rowid names the row to update.
CREATE TABLE readings(taken INTEGER, level REAL, gain REAL);
INSERT INTO readings(taken, level) VALUES (105, 2.0), (290, 3.0), (40, 1.0);
CREATE TABLE calibrations(made INTEGER, factor REAL);
INSERT INTO calibrations VALUES (100, 1.5), (200, 1.25);

UPDATE readings SET gain = j.factor
FROM fjoin('readings', 'calibrations', 'closest(taken >= made)') AS j
WHERE readings.rowid = j.".left_rowid";

SELECT * FROM readings;
