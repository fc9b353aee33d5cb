package flink

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/tests/benchmarks/nexmark/workload"
)

// A Job says how a Nexmark query is run.
type Job struct {
	// Backend is the state backend: hashmap, which is the default, or rocksdb.
	Backend string
	// Broker, unless empty, is the address of the Kafka broker that is read in place of the files.
	Broker string
	// SinkTopics, unless empty, has a topic on the Broker for each run, warm-ups first. The result goes there exactly once.
	SinkTopics []string
	// WarmUps counts the untimed runs, over the first fifth of the events, and Repeats the timed ones.
	WarmUps, Repeats int
	// Limit, unless zero, stops a run that takes longer.
	Limit time.Duration
}

// Time runs a query in one JVM, by default into a blackhole, and returns the net runtimes of the timed jobs.
func (d *Driver) Time(ctx context.Context, j Job, data *workload.Data, q workload.Query) ([]workload.Timing, error) {
	warmUp, err := data.WarmUp()
	if err != nil {
		return nil, err
	}
	inputs := slices.Concat(slices.Repeat([]*workload.Data{warmUp}, j.WarmUps), slices.Repeat([]*workload.Data{data}, j.Repeats))
	scripts := make([]string, len(inputs))
	for run, input := range inputs {
		if scripts[run], err = j.script(run, input, q); err != nil {
			return nil, err
		}
	}
	reports, err := d.Run(ctx, j.settings(), scripts...)
	if err != nil {
		return nil, err
	}
	runs := make([]workload.Timing, len(inputs))
	for run, input := range inputs {
		if err := reports[run].check(input, q); err != nil {
			return nil, err
		}
		runs[run] = reports[run].Timing
	}
	return runs[j.WarmUps:], nil
}

func (j Job) settings() []string {
	settings := []string{"state.backend.type=" + cmp.Or(j.Backend, "hashmap"), fmt.Sprint("driver.limit-millis=", j.Limit.Milliseconds())}
	if len(j.SinkTopics) > 0 {
		// Only a checkpoint commits the sink's transactions, so the job needs a last one. Flink starts it as soon as all tasks have ended.
		settings = append(settings, "execution.checkpointing.checkpoints-after-tasks-finish.enabled=true")
	}
	return settings
}

func (r Report) check(data *workload.Data, q workload.Query) error {
	switch events := data.Read(q); {
	case r.Unfinished && r.Events > 0:
		return nil
	case r.Events != events || r.LateRows > 0:
		return fmt.Errorf("wrong result: %d of %d events were read, and %d were late", r.Events, events, r.LateRows)
	}
	return q.CheckSink(r.Rows, data.Final[q.Name])
}

// kafkaSink begins a statement that sends a query's rows to a topic, exactly once. Its arguments are the broker and the topic.
//
// Flink's default timeout of a transaction, an hour, is more than a broker allows. The compression is Weir's default.
// The producer's own batches of 16 kB suit latency, so they are made as large as Weir's, and given time to fill.
const kafkaSink = `CREATE TABLE delivered WITH (
	'connector' = 'kafka', 'format' = 'json', 'properties.bootstrap.servers' = '%s', 'topic' = '%s',
	'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = '%[2]s', 'properties.transaction.timeout.ms' = '300000',
	'properties.compression.type' = 'lz4', 'properties.batch.size' = '1000000', 'properties.linger.ms' = '100'
) AS
`

var fileOptions = regexp.MustCompile(`'connector' = 'filesystem', 'format' = 'json', 'path' = '\$\{input\}/(\w+)'`)

// script returns the tables' definitions and the query of one run, and readies the files that they name.
func (j Job) script(run int, data *workload.Data, q workload.Query) (string, error) {
	schema, err := texts.ReadFile("schema.sql")
	if err != nil {
		return "", err
	}
	query, err := texts.ReadFile(q.Name + ".sql")
	if err != nil {
		return "", err
	}
	script := string(schema)
	if len(j.SinkTopics) > 0 {
		script += fmt.Sprintf(kafkaSink, j.Broker, j.SinkTopics[run])
	}
	script += string(query)
	if j.Broker != "" {
		return fileOptions.ReplaceAllString(script, "'format' = 'json', "+FullTopicOptions(j.Broker, data.Topic("${1}"))), nil
	}
	input := filepath.Join(data.Dir, "flink-input")
	for _, table := range q.Tables {
		if err := Deal(data.File(table), filepath.Join(input, table), func(n int, _ []byte) int { return n }); err != nil {
			return "", err
		}
	}
	return strings.ReplaceAll(script, "${input}", Path(input)), nil
}
