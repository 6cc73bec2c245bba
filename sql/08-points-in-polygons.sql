-- Needs SpatiaLite (Debian: libsqlite3-mod-spatialite). The index answers the bounding boxes, and
-- ST_Contains sees only the pairs that are left.
.load mod_spatialite
CREATE TABLE wells(well TEXT, geom POINT);
INSERT INTO wells VALUES ('north', MakePoint(1, 8)), ('east', MakePoint(9, 9)), ('south', MakePoint(12, 1));
CREATE TABLE farms(farm TEXT, geom POLYGON);
INSERT INTO farms VALUES
  ('triangle', GeomFromText('POLYGON((0 0, 10 0, 0 10, 0 0))')),
  ('square', GeomFromText('POLYGON((11 0, 15 0, 15 4, 11 4, 11 0))'));

CREATE VIRTUAL TABLE temp.sited USING fjoin('wells', 'farms', '
  ST_X(x.geom) BETWEEN MbrMinX(y.geom) AND MbrMaxX(y.geom),
  ST_Y(x.geom) BETWEEN MbrMinY(y.geom) AND MbrMaxY(y.geom),
  ST_Contains(y.geom, x.geom) = 1', 'left');
SELECT well, AsText(geom) AS place, farm, ST_Area("R.geom") AS area FROM sited;
SELECT AsText(Extent("R.geom")) AS farms_with_wells FROM sited;
