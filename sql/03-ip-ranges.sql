-- Points in ranges. Addresses are blobs in network order, so IPv6 works the same way.
CREATE TABLE visits(page TEXT, address BLOB);
INSERT INTO visits VALUES ('/', x'c0000207'), ('/about', x'c63364c8'), ('/shop', x'cb007101');
CREATE TABLE networks(owner TEXT, first BLOB, last BLOB);
INSERT INTO networks VALUES
  ('campus', x'c0000200', x'c00002ff'),
  ('library', x'c0000200', x'c000020f'),
  ('office', x'c6336400', x'c63364ff');

-- Every network that holds the address.
SELECT page, owner FROM fjoin('visits', 'networks', 'address BETWEEN first AND last', 'left');

-- Only the smallest: sort the networks, and keep each visit's first partner.
SELECT page, owner
FROM fjoin('visits', 'SELECT * FROM networks ORDER BY first DESC, last',
           'address BETWEEN first AND last', 'left, mult.x=first');
