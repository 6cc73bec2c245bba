-- The nearest place on the globe. Distances are metres along a great circle, so Petrel finds Suva
-- across the date line.
CREATE TABLE ships(ship TEXT, lat REAL, lon REAL, draught REAL);
INSERT INTO ships VALUES
  ('Petrel', -17.5, -179.5, 9), ('Skua', 54.0, 3.0, 16), ('Tern', NULL, NULL, 6);
CREATE TABLE ports(port TEXT, lat REAL, lon REAL, depth REAL);
INSERT INTO ports VALUES
  ('Apia', -13.83, -171.76, 11), ('Hull', 53.74, -0.29, 10),
  ('Rotterdam', 51.95, 4.14, 24), ('Suva', -18.13, 178.43, 12);

-- The nearest port that is deep enough. A ship with no position has none.
SELECT ship, port, round(".distance" / 1000) AS km
FROM fjoin('ships', 'ports', 'nearest(geo(x.lat, x.lon), geo(y.lat, y.lon)), draught < depth',
           'left, distance');

-- The two nearest, best first.
SELECT ship, ".rank", port
FROM fjoin('ships', 'ports', 'nearest(geo(x.lat, x.lon), geo(y.lat, y.lon), 2)')
ORDER BY ship, ".rank";

-- How many lie within 250 km.
SELECT ship, ports
FROM fjoin('ships', 'ports', 'near(geo(x.lat, x.lon), geo(y.lat, y.lon), ''250 km'')',
           'left, aggregate=(ports = count(*))');
