-- The closest interval, and the largest overlap. Both ends belong to an interval.
CREATE TABLE peaks(peak TEXT, chrom TEXT, lo INTEGER, hi INTEGER);
INSERT INTO peaks VALUES
  ('p1', 'chr1', 180, 420), ('p2', 'chr1', 700, 750), ('p3', 'chr2', 10, 40), ('p4', 'chr3', 5, 9);
CREATE TABLE genes(gene TEXT, chrom TEXT, first INTEGER, last INTEGER);
INSERT INTO genes VALUES
  ('alpha', 'chr1', 100, 200), ('beta', 'chr1', 300, 600), ('gamma', 'chr1', 900, 1200),
  ('delta', 'chr2', 65, 500);

-- The closest gene on the peak's chromosome. The gap is 0 where they meet, and mult.x=all keeps ties.
SELECT peak, gene, ".distance" AS gap
FROM fjoin('peaks', 'genes', 'chrom, nearest(span(lo, hi), span(first, last))',
           'left, distance, mult.x=all');

-- The gene that shares the most positions with the peak.
SELECT peak, gene, ".distance" AS shared
FROM fjoin('peaks', 'genes',
           'chrom, overlaps(lo, hi, first, last), largest(min(hi, last) - max(lo, first) + 1)',
           'distance');
