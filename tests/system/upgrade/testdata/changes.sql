INSERT INTO t (id, k, v) SELECT 10 * $round + n, nullif((n + $round) % 6, 5), n * ($round + 2) % 9 + $round FROM generate_series(1, 7) n;
UPDATE t SET v = v + 1, k = (k + 1) % 5 WHERE id % 4 = $round;
DELETE FROM t WHERE id % 7 = $round;
INSERT INTO u VALUES ($round, 3 + $round), (1, 2 * $round), (NULL, 20 + $round), ($round + 1, 1);
DELETE FROM u WHERE k = $round - 2 AND k <> 1;
INSERT INTO log SELECT n, '2023-12-31'::timestamp + $round * INTERVAL '1 hour' + (29 + n * 11) * INTERVAL '1 minute' FROM generate_series(0, 2) n;
INSERT INTO carts SELECT n, '2024-01-01'::timestamptz + $round * INTERVAL '1 hour' + n * INTERVAL '14 minutes' FROM generate_series(0, 4) n;
INSERT INTO stragglers SELECT n, '2023-12-31'::timestamp + $round * INTERVAL '1 hour' + n * INTERVAL '25 minutes' FROM generate_series(1, 2) n;
INSERT INTO stragglers VALUES ($round, '2023-12-31'::timestamp + $round * INTERVAL '1 hour');
INSERT INTO seldom SELECT $round, '2023-12-31 00:05' WHERE $round = 2;
INSERT INTO stamps SELECT n, '2023-10-27'::timestamptz + $round * INTERVAL '24 hours' + n * INTERVAL '11 hours' FROM generate_series(0, 2) n;
INSERT INTO monthly VALUES ($round, date '2023-12-01' + $round);
INSERT INTO prices VALUES ($round % 3, 10 + $round, '2023-12-31'::timestamp + $round * INTERVAL '1 hour')
    ON CONFLICT (k) DO UPDATE SET price = excluded.price, since = excluded.since;
INSERT INTO remarks VALUES ($round, ROW((enum_range(NULL::mood))[1 + $round % 3], 1), ROW($round, '{calm}'));
