-- A table joined with itself to find double bookings. With '[)' a stay may begin on the day that
-- another ends, and x.id < y.id reports each clash once.
CREATE TABLE bookings(id INTEGER PRIMARY KEY, room TEXT, guest TEXT, arrives TEXT, leaves TEXT);
INSERT INTO bookings VALUES
  (1, 'attic', 'party A', '2031-07-01', '2031-07-05'),
  (2, 'attic', 'party B', '2031-07-05', '2031-07-09'),
  (3, 'attic', 'party C', '2031-07-08', '2031-07-10'),
  (4, 'garden', 'party D', '2031-07-02', '2031-07-09');

SELECT room, guest, "R.guest" AS clashes_with, max(arrives, "R.arrives") AS since
FROM fjoin('bookings', 'bookings',
           'room, overlaps(x.arrives, x.leaves, y.arrives, y.leaves, ''[)''), x.id < y.id');
