CREATE OR REPLACE MATERIALIZED VIEW replaced AS SELECT k, sum(v), rank() OVER (ORDER BY sum(v)) FROM events GROUP BY k HAVING sum(v) > 10;
