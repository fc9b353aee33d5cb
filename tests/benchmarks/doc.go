// Package benchmarks measures Weir beside Flink, dbsp, PostgreSQL and DuckDB, for
// docs/performance.md. Each benchmark checks its results before it reports a figure.
//
//	go test ./tests/benchmarks -bench .                     all, at full size: hours
//	go test ./tests/benchmarks -bench . -short              all, small and once: minutes
//	go test ./tests/benchmarks -bench 'Inserts|Freshness'   some benchmarks
//	go test ./tests/benchmarks -bench 'Nexmark/q(4|5)$'     some of one's cases
//	go test ./tests/benchmarks -bench . -alone              without the peers
//
// The benchmarks are Nexmark, Kafka, Sink, Memory, Workers, CDC, Snapshot, Replication, Delay, DBSP, TPCHCopy, TPCHQueries,
// TPCHViews, Parquet, Folder, OneJoin, Fraud, Freshness, PointReads, Inserts, Bulk, Runaway, Definitions and IdleViews. Each result is printed
// as it finishes, and joins those of earlier runs in the folder -out: as JSON, as Markdown tables and as a chart.
// The other flags are at the top of rig_test.go. WideRows and WideKeys are in no table: they check a target for peak memory.
//
// They need Linux, a quiet machine with 16 GB, JDK 17, Maven, micromamba, Python's venv and pip, and
// PostgreSQL's initdb, postgres, psql, pg_recvlogical and pgbench on the PATH. Those of TPC-H also need its SQL.
// DBSP runs only when it is given a binary, which needs Rust.
//
// The tests here run workloads at a tiny size, to show that their checks can both pass and fail.
package benchmarks
