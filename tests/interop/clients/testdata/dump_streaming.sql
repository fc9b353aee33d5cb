CREATE SOURCE clicks (page text, at timestamptz, WATERMARK FOR at AS at - INTERVAL '1 minute')
WITH (connector = 'file', path = 'clicks.jsonl') FORMAT PLAIN ENCODE JSON;
CREATE TABLE stored_clicks (page text, at timestamptz, seen timestamptz AS proctime()) INCLUDE file AS origin
WITH (connector = 'file', path = 'clicks.jsonl') FORMAT PLAIN ENCODE JSON;
CREATE TABLE readings (
    id int PRIMARY KEY, n int, at timestamp,
    doubled int AS (n * 2), quadrupled int AS (doubled * 2), label text AS (concat('#', id)), day text AS (at::date::text)
) WITH (retain_history = '1 hour');
CREATE TABLE tariffs (since timestamp PRIMARY KEY, price int);
INSERT INTO readings (id, n, at) VALUES (1, 0, '2025-01-01 10:00'), (2, 5, '2025-01-01 10:30'), (3, 2, '2025-01-02 11:00');
INSERT INTO tariffs VALUES ('2025-01-01', 7), ('2025-01-02', 8);

CREATE VIEW home_clicks AS SELECT at FROM clicks WHERE page = 'home';
CREATE VIEW windows AS SELECT id, window_start FROM TUMBLE(readings, at, INTERVAL '1 hour');
CREATE VIEW health AS SELECT name FROM weir.pipeline;
CREATE MATERIALIZED VIEW per_page AS SELECT page, count(*) AS clicks FROM clicks GROUP BY page;
CREATE MATERIALIZED VIEW at_home AS SELECT count(*) FROM home_clicks;
CREATE MATERIALIZED VIEW hourly AS SELECT count(*) FROM windows GROUP BY window_start;
CREATE MATERIALIZED VIEW priced AS SELECT r.id, t.price FROM readings r ASOF JOIN tariffs t ON r.at >= t.since;
CREATE MATERIALIZED VIEW versions AS SELECT id, n, weir_diff FROM changes(readings);
CREATE MATERIALIZED VIEW shares WITH (on_error = 'skip') AS SELECT id, 10 / n AS share FROM readings;
CREATE MATERIALIZED VIEW stored_pages AS SELECT DISTINCT page FROM stored_clicks;
CREATE MATERIALIZED VIEW total WITH (max_backlog = '2GiB') AS SELECT sum(quadrupled) FROM readings;
CREATE INDEX by_page ON per_page (page);
CREATE SINK copies FROM per_page WITH (connector = 'file', path = 'out') FORMAT DEBEZIUM ENCODE JSON;
CREATE SECRET password AS 'never in a dump';
CREATE TABLE alarms (level int) APPEND ONLY;
CREATE MATERIALIZED VIEW alerts AS SELECT level FROM alarms WHERE level > 1;
INSERT INTO alarms VALUES (2);
CREATE OR REPLACE MATERIALIZED VIEW alerts WITH (history = 'keep') AS SELECT level FROM alarms WHERE level > 5;
UPDATE readings SET n = 1 WHERE id = 3;
FLUSH;
