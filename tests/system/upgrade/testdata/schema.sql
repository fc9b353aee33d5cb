CREATE ROLE reader PASSWORD 'nº1';
CREATE TABLE t (id serial PRIMARY KEY, k int CHECK (k >= 0), v int DEFAULT 5, twice int GENERATED ALWAYS AS (2 * v) STORED);
CREATE TABLE u (k int, v int);
CREATE TABLE log (k int, at timestamp, WATERMARK FOR at AS at - INTERVAL '1 minute') APPEND ONLY;
CREATE TABLE carts (k int, seen timestamptz) WITH (ttl = '90 minutes', ttl_column = 'seen');
CREATE INDEX ON t (k);
GRANT SELECT ON t TO reader;
CREATE SOURCE events (k int, v int, at timestamp, WATERMARK FOR at AS at - INTERVAL '2 minutes' ALLOWED LATENESS INTERVAL '5 minutes')
    WITH (connector = 'file', path = '*.jsonl', idle_timeout = '1 day') FORMAT PLAIN ENCODE JSON;
CREATE VIEW plain AS SELECT k, v FROM t WHERE v > 1;

CREATE MATERIALIZED VIEW totals WITH (retain_history = '1 day') AS
    SELECT k, sum(v), min(v), max(v), count(DISTINCT v), array_agg(v ORDER BY v DESC) FROM plain GROUP BY k;
CREATE MATERIALIZED VIEW event_totals AS SELECT k, min(v), max(v), count(DISTINCT v) FROM events GROUP BY k;
CREATE MATERIALIZED VIEW replaced AS SELECT k, sum(v) FROM events GROUP BY k;
CREATE MATERIALIZED VIEW first_seen AS SELECT DISTINCT k, v FROM events;
CREATE MATERIALIZED VIEW failing WITH (on_error = 'skip') AS SELECT id, 100 / (v % 3) AS share FROM t;
CREATE MATERIALIZED VIEW combined AS (SELECT k, v FROM t UNION ALL VALUES (9, 9)) EXCEPT ALL SELECT k, v FROM u;
CREATE MATERIALIZED VIEW expanded AS SELECT id, n FROM t, generate_series(1, v % 3) n;
CREATE MATERIALIZED VIEW reachable AS
    WITH RECURSIVE r(n) AS (SELECT v FROM u UNION SELECT t.v FROM r JOIN t ON t.k = r.n) SELECT n FROM r;
CREATE MATERIALIZED VIEW heard AS SELECT k, sum(weir_diff) AS copies FROM changes(u) GROUP BY k;

CREATE MATERIALIZED VIEW inner_join AS SELECT e.v, t.id FROM events e JOIN t USING (k);
CREATE MATERIALIZED VIEW left_join AS SELECT t.id, u.v FROM t LEFT JOIN u USING (k);
CREATE MATERIALIZED VIEW full_join AS SELECT t.id, u.v FROM t FULL JOIN u ON t.k = u.k AND t.v < u.v;
CREATE MATERIALIZED VIEW semi_join AS SELECT id FROM t WHERE k IN (SELECT k FROM u);
CREATE MATERIALIZED VIEW anti_join AS SELECT id FROM t WHERE NOT EXISTS (SELECT FROM u WHERE u.k = t.k);
CREATE MATERIALIZED VIEW mark_join AS SELECT id, EXISTS (SELECT FROM u WHERE u.v = t.v) AS found FROM t;
CREATE MATERIALIZED VIEW single_join WITH (on_error = 'skip') AS SELECT id, (SELECT v FROM u WHERE u.k = t.k) AS other FROM t;
CREATE MATERIALIZED VIEW delta_join AS SELECT t.k, u.k AS referrer FROM u JOIN t ON t.id = u.v;
CREATE MATERIALIZED VIEW delta_padded AS SELECT u.v, t.k FROM u LEFT JOIN t ON t.id = u.v AND t.v > 2 WHERE u.k = 1;
CREATE MATERIALIZED VIEW above_average AS SELECT id FROM t WHERE v > (SELECT avg(v) FROM u);
CREATE MATERIALIZED VIEW one_key AS SELECT count(*) FROM (SELECT 1 AS one, n FROM u, generate_series(1, 60) n) a JOIN t ON t.k = a.one AND t.id < a.n;

CREATE MATERIALIZED VIEW best AS SELECT * FROM (SELECT id, k, rank() OVER (PARTITION BY k ORDER BY v DESC) AS n FROM t) r WHERE n <= 2;
CREATE MATERIALIZED VIEW latest AS SELECT DISTINCT ON (k) k, at FROM events ORDER BY k, at DESC;
CREATE MATERIALIZED VIEW running AS SELECT id, sum(v) OVER w, lag(v) OVER w FROM t WINDOW w AS (PARTITION BY k ORDER BY id);
CREATE MATERIALIZED VIEW running_in_time AS SELECT at, sum(v) OVER (PARTITION BY k ORDER BY at) FROM events EMIT ON WINDOW CLOSE;

CREATE MATERIALIZED VIEW tumbling AS SELECT window_end, sum(v) FROM TUMBLE(events, at, INTERVAL '25 minutes') GROUP BY 1 EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW hopping WITH (allowed_lateness = '0') AS
    SELECT window_end, count(*) FROM HOP(events, at, INTERVAL '20 minutes', INTERVAL '1 hour') GROUP BY 1 EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW cumulating AS SELECT window_end, count(*) FROM CUMULATE(log, at, INTERVAL '1 hour', INTERVAL '4 hours') GROUP BY 1;
CREATE MATERIALIZED VIEW session_sums AS SELECT k, window_end, sum(v) FROM SESSION(events, at, INTERVAL '30 minutes', k) GROUP BY 1, 2;
CREATE MATERIALIZED VIEW session_rows AS SELECT at, window_end FROM SESSION(events, at, INTERVAL '8 minutes');
CREATE MATERIALIZED VIEW same_time AS SELECT e.v, log.k FROM events e JOIN log USING (at);
CREATE MATERIALIZED VIEW within_an_hour AS
    SELECT e.at, log.at AS logged FROM events e LEFT JOIN log ON log.k = e.k AND log.at BETWEEN e.at AND e.at + INTERVAL '1 hour';
CREATE MATERIALIZED VIEW ever_after AS SELECT e.at, log.at AS logged FROM events e JOIN log ON log.k = e.k AND log.at <= e.at;
CREATE MATERIALIZED VIEW nearest AS SELECT e.at, log.at AS logged FROM events e ASOF LEFT JOIN log ON log.k = e.k AND e.at >= log.at;
CREATE MATERIALIZED VIEW looked_up AS SELECT log.at, u.v FROM log LEFT JOIN u FOR SYSTEM_TIME AS OF PROCTIME() USING (k);
CREATE MATERIALIZED VIEW recent AS SELECT k, seen FROM carts WHERE seen > now() - INTERVAL '50 minutes';
CREATE MATERIALIZED VIEW throttled AS SELECT count(*) FROM t EMIT EVERY INTERVAL '1 day';

CREATE TABLE stragglers (k int, at timestamp, WATERMARK FOR at AS at) APPEND ONLY;
CREATE TABLE seldom (k int, at timestamp, WATERMARK FOR at AS at) APPEND ONLY;
CREATE VIEW both_kinds AS TABLE stragglers UNION ALL TABLE seldom;
CREATE MATERIALIZED VIEW without_the_idle AS
    SELECT window_end, count(*) FROM TUMBLE(both_kinds, at, INTERVAL '10 minutes') GROUP BY 1 EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW padded AS TABLE within_an_hour EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW left_out AS SELECT view, event_time FROM weir.late_rows;
CREATE MATERIALIZED VIEW in_order AS SELECT weir_ordinal, weir_diff, k, v FROM changes(u);
CREATE TABLE stamps (k int, at timestamptz, fine timestamp(7), WATERMARK FOR at AS at) APPEND ONLY;
CREATE TABLE monthly (k int, seen date) WITH (ttl = '1 month', ttl_column = 'seen');
SET timezone = 'Europe/Berlin';
CREATE MATERIALIZED VIEW daily AS SELECT window_end, count(*) FROM TUMBLE(stamps, at, INTERVAL '1 day') GROUP BY 1 EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW since_yesterday AS SELECT k, seen FROM carts WHERE seen > now() - INTERVAL '1 day';
RESET timezone;

CREATE SINK sent FROM totals WITH (connector = 'file', path = 'out') FORMAT DEBEZIUM ENCODE JSON;
CREATE SINK checked AS SELECT id + 0 AS id, v FROM t WITH (connector = 'file', path = 'checked', primary_key = 'id') FORMAT DEBEZIUM ENCODE JSON;
CREATE SINK waiting FROM log WITH (connector = 'blackhole');

CREATE MATERIALIZED VIEW rises AS SELECT * FROM events MATCH_RECOGNIZE (PARTITION BY k ORDER BY at, v
    MEASURES count(up.*) AS ups, LAST(at) AS ended PATTERN (low up+) WITHIN INTERVAL '2 hours' DEFINE up AS v >= low.v);
CREATE MATERIALIZED VIEW corrected AS SELECT * FROM t MATCH_RECOGNIZE (ORDER BY id
    MEASURES MATCH_NUMBER() AS number, LAST(id) AS ended PATTERN (low up+) DEFINE up AS v > PREV(v));
CREATE TABLE prices (k int PRIMARY KEY, price int, since timestamp);
CREATE MATERIALIZED VIEW versioned AS SELECT at, price FROM log LEFT JOIN prices FOR SYSTEM_TIME AS OF at USING (k);
CREATE MATERIALIZED VIEW recalled AS SELECT t.id, price FROM t JOIN prices FOR SYSTEM_TIME AS OF PROCTIME() USING (k);
CREATE MATERIALIZED VIEW nexts AS SELECT k, lead(at) OVER (ORDER BY at) FROM log EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW days AS SELECT at::date, count(*) FROM stamps GROUP BY 1 EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW once AS SELECT k, at FROM events QUALIFY coalesce(at - lag(at) OVER (PARTITION BY k ORDER BY at) > '20 minutes', true);
CREATE MATERIALIZED VIEW sketched AS SELECT k, approx_percentile(0.5) WITHIN GROUP (ORDER BY v) FROM t GROUP BY k;

CREATE TYPE mood AS ENUM ('sad', 'glad');
ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad';
CREATE DOMAIN natural_number AS int CHECK (VALUE >= 0);
CREATE TYPE remark AS (feeling mood, weight natural_number);
CREATE FUNCTION doubled(n int) RETURNS int IMMUTABLE RETURN n * 2;
CREATE TABLE remarks (id int PRIMARY KEY, said remark, place STRUCT<x int, moods mood[]>);
CREATE UNIQUE INDEX ON remarks (doubled(id)) WHERE id > 0;
CREATE MATERIALIZED VIEW by_remark AS SELECT said, (said).feeling, max((place).moods), sum(doubled(id)) FROM remarks GROUP BY 1;
CREATE VIEW positive AS SELECT * FROM remarks WHERE id > 0 WITH LOCAL CHECK OPTION;
CREATE UNIQUE INDEX ON prices (price, since) NULLS NOT DISTINCT;
CREATE MATERIALIZED VIEW listed AS SELECT id, m, (SELECT count(x) FROM unnest((place).moods) x) AS total, r.n
    FROM remarks LEFT JOIN unnest((place).moods) m ON true, unnest(ARRAY[ROW(id)]) AS r (n int);
CREATE SEQUENCE tickets;
CREATE VIEW next_ticket AS SELECT currval('tickets') WHERE false;
CREATE FUNCTION ticket(n bigint DEFAULT nextval('tickets')) RETURNS bigint RETURN n;
ALTER TABLE prices ADD CHECK (price > -100) NOT VALID;
CREATE MATERIALIZED VIEW ends AS SELECT k::STRING, arg_max(v, id), arg_min(id, v) FROM t GROUP BY 1;
CREATE MATERIALIZED VIEW framed AS SELECT id, sum(id) OVER (ORDER BY id ROWS (SELECT count(*) FROM prices) PRECEDING) FROM t;
