package report

import (
	"fmt"
	"math"
	"slices"
)

// A figure is computed from a result.
type figure func(Result) float64

// A section is one benchmark's table, and the targets that it decides.
type section struct {
	benchmark, title, cases string
	columns                 []column
	targets                 []target
}

type column struct {
	title    string
	decimals int
	figure   figure
	// bound, unless empty, goes before a figure that rests on a run of the peer which was stopped.
	bound string
}

// A target is one row of the summary.
type target struct {
	what, goal string
	// cases is how many there are in a full run.
	cases int
	judge func([]Result) verdict
}

// A verdict is void if any of the figures that it rests on is NaN.
type verdict struct {
	format  string
	figures []float64
	met     bool
}

var (
	eventsRead = column{title: "Events read", figure: median(Events)}
	busyCores  = column{title: "Cores that it keeps busy", decimals: 1, figure: median(BusyCores)}
	overWeir   = ratio(Peer, Weir)
	overView   = ratio(Peer, View)
)

var sections = []section{
	{"Nexmark", "Nexmark from files, in events a second", "Query", []column{
		eventsRead, rate("Weir", Weir), rate("Weir, stored view", View), rate("Flink", Peer), rate("DuckDB, once", Floor),
		times("Weir ÷ Flink", overWeir), times("View ÷ Flink", overView),
	}, []target{
		{"Nexmark, against Flink with the hashmap backend", "geometric mean at least 8 times, none under 2", 20, func(all []Result) verdict {
			mean, least := geometricMean(all, overWeir), lowest(all, overWeir)
			return verdict{"%.1f times, the least %.1f", []float64{mean, least}, mean >= 8 && least >= 2}
		}},
		{"The same as stored views", "geometric mean at least 2.5 times", 20, func(all []Result) verdict {
			mean := geometricMean(all, overView)
			return verdict{"%.1f times", []float64{mean}, mean >= 2.5}
		}},
	}},
	{"Kafka", "Nexmark from Kafka, in events a second", "Query", []column{
		eventsRead, rate("Weir", Weir), rate("Flink", Peer), times("Weir ÷ Flink", overWeir),
	}, []target{atLeast("q0, q4 and q5 from Kafka, against Flink", 4, 3, overWeir)}},
	{"Sink", "From Kafka into an exactly-once Kafka sink, in events a second", "Query", []column{
		eventsRead, rate("Weir", Weir), rate("Flink", Peer), times("Weir ÷ Flink", overWeir),
	}, []target{atLeast("From Kafka into an exactly-once Kafka sink, against Flink", 3, 1, overWeir)}},
	{"CDC", "Debezium's events into a keyed table and an aggregate, in events a second", "Input", []column{
		eventsRead, rate("Weir", Weir), busyCores, rate("Flink", Peer), times("Weir ÷ Flink", overWeir),
	}, []target{atLeast("The CDC load, against Flink", 5, 3, overWeir)}},
	{"Snapshot", "A PostgreSQL table copied into Weir, and by COPY into a file, in seconds", "Table", []column{
		{title: "Rows", figure: median(Events)}, {title: "Weir", decimals: 2, figure: median(Weir)}, {title: "COPY", decimals: 2, figure: median(Peer)},
		{title: "Weir's time ÷ COPY's", decimals: 2, figure: ratio(Weir, Peer)},
	}, []target{atMost("A snapshot's time, against COPY to a file", 1.5, "times", ratio(Weir, Peer))}},
	{"Replication", "A backlog of PostgreSQL's log, in changes a second", "Transactions", []column{
		{title: "Changes", figure: median(Events)}, rate("Weir", Weir), rate("pg_recvlogical", Peer),
		{title: "Weir ÷ pg_recvlogical", decimals: 2, figure: overWeir},
	}, []target{atLeast("Replication, against pg_recvlogical", 0.9, 3, overWeir)}},
	{"Delay", "From a commit in PostgreSQL to a subscriber's row", "Engine", []column{
		{title: "Transactions a second", figure: median(Events)},
		{title: "p50, ms", decimals: 1, figure: median(P50)}, {title: "p99, ms", decimals: 1, figure: median(P99)},
		{title: "Worst run's p99, ms", decimals: 1, figure: worst(P99)}, {title: "Longest, ms", figure: worst(Longest)},
	}, []target{fresh("From a commit in PostgreSQL, through a join and an aggregate", "Weir")}},
	{"DBSP", "Beside circuits of the dbsp crate, in events a second", "Circuit", []column{
		eventsRead, rate("Weir", Weir), rate("Weir, stored view", View), rate("dbsp", Peer),
		{title: "Its last checkpoint, s", decimals: 2, figure: median(PeerCheckpoint)}, times("Weir ÷ dbsp", overWeir),
	}, []target{atLeast("The CDC load, q4, q9 and q20, against dbsp", 1.5, 4, overWeir)}},
	{"Memory", "Nexmark with `--memory 1GiB`, in events a second", "Query", []column{
		eventsRead, {title: "Weir's peak, MiB", figure: worst(PeakMiB)}, rate("Weir", Weir),
		{"Flink on RocksDB", 0, ratio(Events, Peer), "under "}, {"Weir ÷ Flink", 1, overWeir, "over "},
	}, []target{
		{"Peak memory with `--memory 1GiB`", "at most 1,280 MiB", 20, func(all []Result) verdict {
			peak := highest(all, worst(PeakMiB))
			return verdict{"%.0f MiB", []float64{peak}, peak <= 1280}
		}},
		atLeast("Speed with `--memory 1GiB`, against Flink on RocksDB", 1, 20, overWeir),
	}},
	{"Workers", "Two workers against one, in events a second", "Query", []column{
		eventsRead, rate("Two workers", Weir), rate("One worker", OneWorker),
		busyCores, rate("One worker on one core", OneCore),
		times("Two ÷ one", ratio(OneWorker, Weir)), times("Two ÷ one on one core", ratio(OneCore, Weir)),
	}, []target{
		atLeast("Two workers against one", 1.6, 4, ratio(OneWorker, Weir)),
		atLeast("Two workers against one on one core", 1.6, 4, ratio(OneCore, Weir)),
	}},
	{"Freshness", "From the broker's acknowledgement to a subscriber's row", "Engine", []column{
		{title: "Events a second", figure: median(Events)},
		{title: "p50, ms", decimals: 1, figure: median(P50)}, {title: "p99, ms", decimals: 1, figure: median(P99)},
		{title: "Worst run's p99, ms", decimals: 1, figure: worst(P99)}, {title: "Longest, ms", figure: worst(Longest)},
		{title: "Checkpoints", figure: median(Checkpoints)},
	}, []target{fresh("Freshness through a join and an aggregate", "Weir"), fresh("The same with the broker on Weir's disk", SharedDisk)}},
	{"PointReads", "Prepared point reads a second", "Clients", againstPostgres("Weir, a view", "PostgreSQL, a table"),
		[]target{atLeast("Prepared point reads of a view, against PostgreSQL", 1, 2, ratio(Weir, Peer))}},
	{"Inserts", "Durable single-row INSERTs a second", "Clients", againstPostgres("Weir, under a view", "PostgreSQL, with no view"),
		[]target{atLeast("Single-row INSERTs under a view, against PostgreSQL", 1, 1, ratio(Weir, Peer))}},
	{"TPCHCopy", "COPY of TPC-H's tables, in seconds", "Scale", timedBesidePostgres(2),
		[]target{atLeast("TPC-H's COPY, against PostgreSQL", 1, 1, overWeir)}},
	{"TPCHQueries", "TPC-H's queries, in seconds", "Query", timedBesidePostgres(3),
		[]target{meanAtLeast("TPC-H's queries, against PostgreSQL", 1.5, 22, overWeir)}},
	{"TPCHViews", "TPC-H's queries as views", "Scale", []column{
		{title: "Making them, s", decimals: 1, figure: median(Filling)},
		{title: "Their state, MB", figure: median(StateMB)}, {title: "Added to the store, MB", figure: median(DiskMB)},
		{title: "Lines updated", figure: median(Events)}, rate("Under the views, a second", Weir), rate("PostgreSQL, with none", Peer),
		{title: "Weir ÷ PostgreSQL", decimals: 2, figure: overWeir},
	}, []target{
		atLeast("Updates under TPC-H's views, against PostgreSQL with none", 0.7, 1, overWeir),
		atMost("The state of TPC-H's views", 227, "MB", median(StateMB)),
	}},
	{"Parquet", "TPC-H's queries over a Parquet file, as a new view and in DuckDB, in seconds", "Query", []column{
		{title: "Rows", figure: median(Events)}, {title: "Weir", decimals: 3, figure: median(Weir)}, busyCores,
		{title: "DuckDB", decimals: 3, figure: median(Peer)}, times("Weir's time ÷ DuckDB's", ratio(Weir, Peer)),
	}, []target{{"A Parquet backfill of TPC-H's q1 and q6, against DuckDB", "at most 3 times its time", 2, func(all []Result) verdict {
		most := highest(all, ratio(Weir, Peer))
		return verdict{"%.1f to %.1f times", []float64{lowest(all, ratio(Weir, Peer)), most}, most <= 3}
	}}}},
	{"OneJoin", "Different aggregates over one join, against one of them", "Views", []column{
		{title: "Changes under one, s", decimals: 2, figure: median(OneView)}, {title: "Under all, s", decimals: 2, figure: median(Weir)},
		times("Ratio of times", ratio(Weir, OneView)),
		{title: "Store with one, MB", decimals: 1, figure: median(OneViewDiskMB)}, {title: "With all, MB", decimals: 1, figure: median(DiskMB)},
		times("Ratio of sizes", ratio(DiskMB, OneViewDiskMB)),
	}, []target{
		atMost("The time of changes under 50 views over one join, against one", 3, "times", ratio(Weir, OneView)),
		atMost("Their disk, against one", 3, "times", ratio(DiskMB, OneViewDiskMB)),
	}},
	{"Fraud", "A row pattern over payments, in events a second", "Input", []column{
		eventsRead, {title: "Matches", figure: median(Matches)}, rate("Weir, stored view", Weir), rate("Flink", Peer), times("Weir ÷ Flink", overWeir),
		{title: "Weir's state, MB", decimals: 2, figure: median(StateMB)},
	}, []target{
		atLeast("A fraud pattern, against Flink", 3, 2, overWeir),
		{"Its state after ten times the input", "at most 1.2 times", 2, func(all []Result) verdict {
			growth := named(all, WholeInput).Median(StateMB) / named(all, TenthOfInput).Median(StateMB)
			return verdict{"%.2f times", []float64{growth}, growth <= 1.2}
		}},
	}},
	{"Bulk", "One statement over all rows of a table with `--memory 512MiB`, in seconds", "Table", []column{
		{title: "Rows", figure: median(Events)}, {title: "COPY", decimals: 1, figure: median(Copy)},
		{title: "UPDATE", decimals: 1, figure: median(Update)}, {title: "DELETE", decimals: 1, figure: median(Delete)},
		{title: "Peak, MiB", figure: worst(PeakMiB)},
	}, []target{{"Peak memory of a large COPY, UPDATE and DELETE with `--memory 512MiB`", "at most 640 MiB", 2, func(all []Result) verdict {
		peak := highest(all, worst(PeakMiB))
		return verdict{"%.0f MiB", []float64{peak}, peak <= 640}
	}}}},
	{"Runaway", "One client's commits beside a view that never ends its step", "Such views", []column{
		{title: "p99 alone, ms", decimals: 2, figure: median(P99)}, {title: "Beside it, ms", decimals: 2, figure: median(P99Beside)},
		{title: "Ratio", decimals: 2, figure: ratio(P99Beside, P99)},
		{title: "The step that overruns, s", decimals: 2, figure: worst(Stall)}, {title: "DROP, s", decimals: 3, figure: worst(Drop)},
		{title: "Longest beside a large backfill, s", decimals: 2, figure: worst(Filling)},
	}, []target{{"A commit's p99 beside a runaway view", "at most 3 times what it is alone", 1, func(all []Result) verdict {
		slowdown := highest(all, ratio(P99Beside, P99))
		return verdict{"%.2f times", []float64{slowdown}, slowdown <= 3}
	}}}},
	{"Folder", "A folder that is partitioned by date", "Folder", []column{
		{title: "First reading, s", decimals: 1, figure: median(Filling)}, {title: "Idle FLUSH, ms", decimals: 2, figure: median(IdleFlush)},
		{title: "FLUSH after a new file, ms", decimals: 1, figure: median(NewFileFlush)}, {title: "Wait for a new file, ms", figure: median(NewFile)},
		{title: "Peak, MiB", figure: worst(PeakMiB)},
	}, nil},
	{"Definitions", "One statement among few objects and among ten times as many, in milliseconds", "Statement", []column{
		{title: "Among few", decimals: 2, figure: median(AmongFew)}, {title: "Among many", decimals: 2, figure: median(AmongMany)},
		{title: "Ratio", decimals: 2, figure: ratio(AmongMany, AmongFew)},
		{title: "PostgreSQL, among few", decimals: 2, figure: median(PeerAmongFew)},
		{title: "PostgreSQL, among many", decimals: 2, figure: median(PeerAmongMany)},
	}, []target{{"One CREATE among 3,000 objects, against 300", "at most 2 times", 8, func(all []Result) verdict {
		var creates []Result
		for _, kind := range []string{"TABLE", "VIEW", "INDEX", "MATERIALIZED VIEW"} {
			creates = append(creates, named(all, "CREATE "+kind))
		}
		growth := ratio(AmongMany, AmongFew)
		most := highest(creates, growth)
		return verdict{"%.2f to %.2f times", []float64{lowest(creates, growth), most}, most <= 2}
	}}}},
	{"IdleViews", "One client's commit beside idle views", "Idle views", []column{
		{title: "Commit without, µs", figure: median(Commit)}, {title: "With, µs", figure: median(CommitIdle)},
		{title: "Its processor time without, µs", figure: median(CommitCPU)}, {title: "With, µs", figure: median(CommitCPUIdle)},
		{title: "At rest, % of a core", decimals: 2, figure: median(RestPercent)},
	}, []target{{"1,000 idle views", "under 10% added to a commit, under 1% of a core at rest", 1, func(all []Result) verdict {
		added, rest := 100*(highest(all, ratio(CommitIdle, Commit))-1), highest(all, median(RestPercent))
		return verdict{"%+.1f%%, and %.2f%% of a core", []float64{added, rest}, added < 10 && rest < 1}
	}}}},
}

// SharedDisk is the case of Freshness in which the broker writes to the same disk as Weir.
const SharedDisk = "Weir on a shared disk"

// These are the cases of Fraud.
const (
	TenthOfInput = "1x"
	WholeInput   = "10x"
)

func fresh(what, name string) target {
	return target{what, "p50 under 5 ms, p99 under 25 ms", 1, func(all []Result) verdict {
		p50, p99 := named(all, name).Median(P50), named(all, name).Median(P99)
		return verdict{"p50 %.1f ms, p99 %.1f ms", []float64{p50, p99}, p50 < 5 && p99 < 25}
	}}
}

func againstPostgres(weir, postgres string) []column {
	return []column{
		{title: weir, figure: median(Weir)}, {title: postgres, figure: median(Peer)},
		{title: "Weir ÷ PostgreSQL", decimals: 2, figure: ratio(Weir, Peer)},
	}
}

func timedBesidePostgres(decimals int) []column {
	return []column{
		{title: "Weir", decimals: decimals, figure: median(Weir)}, {title: "PostgreSQL", decimals: decimals, figure: median(Peer)},
		{title: "Weir's speed ÷ PostgreSQL's", decimals: 2, figure: overWeir},
	}
}

// meanAtLeast is the target that the cases' ratios have a geometric mean.
func meanAtLeast(what string, goal float64, cases int, f figure) target {
	return target{what, fmt.Sprintf("geometric mean at least %g times", goal), cases, func(all []Result) verdict {
		mean := geometricMean(all, f)
		return verdict{"%.2f times", []float64{mean}, mean >= goal}
	}}
}

// atMost is the target that a benchmark's one case has a figure within a limit.
func atMost(what string, limit float64, unit string, f figure) target {
	return target{what, fmt.Sprintf("at most %g %s", limit, unit), 1, func(all []Result) verdict {
		most := highest(all, f)
		return verdict{"%.1f " + unit, []float64{most}, most <= limit}
	}}
}

// atLeast is the target that every case has a ratio.
func atLeast(what string, goal float64, cases int, f figure) target {
	return target{what, fmt.Sprintf("a ratio of at least %g", goal), cases, func(all []Result) verdict {
		least := lowest(all, f)
		if len(all) == 1 {
			return verdict{"%.2f times", []float64{least}, least >= goal}
		}
		return verdict{"%.2f to %.2f times", []float64{least, highest(all, f)}, least >= goal}
	}}
}

func rate(title string, m Measure) column { return column{title: title, figure: ratio(Events, m)} }
func times(title string, f figure) column { return column{title: title, decimals: 1, figure: f} }
func median(m Measure) figure             { return func(r Result) float64 { return r.Median(m) } }
func ratio(a, b Measure) figure           { return func(r Result) float64 { return r.Median(a) / r.Median(b) } }

func worst(m Measure) figure {
	return func(r Result) float64 {
		if len(r.Runs[m]) == 0 {
			return math.NaN()
		}
		return slices.Max(r.Runs[m])
	}
}

func named(all []Result, name string) Result {
	if i := slices.IndexFunc(all, func(r Result) bool { return r.Case == name }); i >= 0 {
		return all[i]
	}
	return Result{}
}

func each(all []Result, f figure) []float64 {
	figures := make([]float64, len(all))
	for i, r := range all {
		figures[i] = f(r)
	}
	return figures
}

func lowest(all []Result, f figure) float64  { return slices.Min(each(all, f)) }
func highest(all []Result, f figure) float64 { return slices.Max(each(all, f)) }

func geometricMean(all []Result, f figure) float64 {
	sum := 0.0
	for _, x := range each(all, f) {
		sum += math.Log(x)
	}
	return math.Exp(sum / float64(len(all)))
}
