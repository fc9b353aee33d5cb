SET 'execution.checkpointing.interval' = '2000 ms';
SET 'execution.checkpointing.mode' = 'EXACTLY_ONCE';
SET 'execution.runtime-mode' = 'streaming';
SET 'parallelism.default' = '4';
SET 'pipeline.max-parallelism' = '720';
SET 'pipeline.name' = 'weir-job';
SET 'restart-strategy.type' = 'exponential-delay';
SET 'table.dml-sync' = 'false';
SET 'table.exec.legacy-cast-behaviour' = 'DISABLED';
SET 'table.exec.sink.upsert-materialize' = 'NONE';
SET 'table.exec.state.ttl' = '0 ms';
SET 'table.local-time-zone' = 'UTC';
CREATE TEMPORARY TABLE `events_1` (
  `id` STRING,
  `price` STRING,
  `s` STRING,
  `schema` STRING,
  `payload` STRING
) WITH (
  'connector' = 'kafka',
  'format' = 'json',
  'properties.auto.offset.reset' = 'none',
  'properties.bootstrap.servers' = 'broker:9092',
  'properties.commit.offsets.on.checkpoint' = 'false',
  'properties.group.id' = 'weir-job-1',
  'properties.isolation.level' = 'read_committed',
  'scan.startup.mode' = 'group-offsets',
  'scan.topic-partition-discovery.interval' = '10 s',
  'scan.watermark.idle-timeout' = '30000 ms',
  'topic' = 'events'
);
CREATE TEMPORARY TABLE `changelog` (
  `f0` STRING,
  `f1` BIGINT,
  `f3` STRING,
  `f4` BIGINT
) WITH (
  'connector' = 'kafka',
  'format' = 'debezium-json',
  'properties.bootstrap.servers' = 'broker:9092',
  'properties.transaction.timeout.ms' = '900000',
  'sink.delivery-guarantee' = 'exactly-once',
  'sink.transactional-id-prefix' = 'weir-job',
  'topic' = 'weir-job'
);
INSERT INTO `changelog`
WITH
  `r1` AS (SELECT TRY_CAST(`id` AS INT) AS `c1`, CAST(TRY_CAST(`price` AS DECIMAL(19, 2)) AS DECIMAL(8, 2)) AS `c3`, `s` AS `c6` FROM `events_1` WHERE CAST(CASE WHEN (`schema` LIKE '{%' AND `payload` LIKE '{%') THEN CONCAT('Weir: source "events": a message is in Kafka Connect''s wrapper: ', COALESCE(`payload`, 'NULL')) ELSE 'true' END AS BOOLEAN) AND CAST(CASE WHEN (`id` IS NOT NULL AND ((TRY_CAST(`id` AS INT) IS NOT NULL) AND (POSITION('.' IN `id`) = 0 OR REGEXP(`id`, '\d\.0*\z'))) IS NOT TRUE) THEN CONCAT('Weir: source "events": column "id" cannot take the value: ', COALESCE(`id`, 'NULL')) ELSE 'true' END AS BOOLEAN) AND CAST(CASE WHEN (`price` IS NOT NULL AND (ABS(TRY_CAST(`price` AS DECIMAL(19, 2))) < CAST(1000000 AS DECIMAL(7, 0))) IS NOT TRUE) THEN CONCAT('Weir: source "events": column "price" cannot take the value: ', COALESCE(`price`, 'NULL')) ELSE 'true' END AS BOOLEAN) AND CAST(CASE WHEN (`s` IS NOT NULL AND (NOT REGEXP(`s`, '\x00')) IS NOT TRUE) THEN CONCAT('Weir: source "events": column "s" cannot take the value: ', COALESCE(`s`, 'NULL')) ELSE 'true' END AS BOOLEAN)),
  `r2` AS (SELECT `r1`.* FROM `r1` CROSS JOIN UNNEST(ARRAY[`c1` IS NULL]) AS `once` (`one`)),
  `r3` AS (SELECT * FROM `r2` WHERE (MOD(`c1`, 2) = 0)),
  `r4` AS (SELECT `c6` AS `c11`, COUNT(*) AS `c9`, CAST(SUM(CAST(`c3` AS DECIMAL(20, 2))) AS DECIMAL(20, 2)) AS `c12`, COUNT(`c3`) AS `c13` FROM `r3` GROUP BY `c6`)
SELECT `c11`, `c9`, CAST(`c12` AS STRING), `c13` FROM `r4`;
