-- Count per 2-second slice, then add each slice to its five windows.
WITH slice AS (
  SELECT epoch_ms(date_time) // 2000 AS n, auction, COUNT(*) AS bids FROM bid GROUP BY ALL
), tally AS (
  SELECT n - back AS first_slice, auction, SUM(bids) AS bids FROM slice, range(5) r(back) GROUP BY ALL
)
SELECT auction, bids FROM tally QUALIFY bids = MAX(bids) OVER (PARTITION BY first_slice);
