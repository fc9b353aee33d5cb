package flink

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
)

// MaxParallelism is the number of groups that a job's keys are dealt into. A savepoint fixes it.
const MaxParallelism = 720

// How long the cluster may take to answer a question, and to start or stop a job.
const (
	askTime = time.Minute
	actTime = 10 * time.Minute
)

// ID returns the id that Flink knows a job's present run by. Flink refuses a
// second job with the same id, so a submission whose outcome is unknown can be repeated.
func ID(job *catalog.Job) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%d", job.Name, job.Run.Number))
	return fmt.Sprintf("%x", sum[:16])
}

// settings holds whatever of Flink's configuration the answer depends on.
func settings(job *catalog.Job) map[string]string {
	return map[string]string{
		"pipeline.name":                    job.Name,
		"pipeline.max-parallelism":         strconv.Itoa(MaxParallelism),
		"parallelism.default":              strconv.Itoa(job.Run.Parallelism),
		"execution.runtime-mode":           "streaming",
		"execution.checkpointing.mode":     "EXACTLY_ONCE",
		"execution.checkpointing.interval": fmt.Sprintf("%d ms", job.Interval),
		"restart-strategy.type":            "exponential-delay",
		"table.dml-sync":                   "false",
		"table.exec.legacy-cast-behaviour": "DISABLED",
		"table.exec.state.ttl":             "0 ms",
		"table.local-time-zone":            "UTC",
	}
}

// Script returns a job as the lines of a script for Flink's SQL client.
func Script(job *catalog.Job) (lines []string) {
	all := settings(job)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		lines = append(lines, fmt.Sprintf("SET %s = %s;", planner.FlinkLiteral(name), planner.FlinkLiteral(all[name])))
	}
	for _, statement := range job.Statements {
		lines = append(lines, strings.Split(statement+";", "\n")...)
	}
	return lines
}

// Submit starts a job's present run.
func (g *Gateway) Submit(ctx context.Context, job *catalog.Job) error {
	if isLocked(job) {
		return connector.Locked("the job's script").WithHint("Start the server with that key in WEIR_SECRET_KEY, or create the view anew.")
	}
	properties := settings(job)
	properties["$internal.pipeline.job-id"] = ID(job)
	if job.Run.Savepoint != "" {
		properties["execution.state-recovery.path"] = job.Run.Savepoint
	}
	_, err := g.run(ctx, actTime, properties, job.Statements...)
	if e, ok := errors.AsType[*sql.Error](err); ok {
		e.Message = redact(job, e.Message)
	}
	return err
}

// isLocked reports whether the server has no key for a job's secrets.
func isLocked(job *catalog.Job) bool { return slices.ContainsFunc(job.Secrets, catalog.IsLocked) }

// maxCause bounds the bytes of an error that are passed on.
const maxCause = 1000

// redact shortens what Flink says of a job, and hides the job's secrets in it.
func redact(job *catalog.Job, text string) string {
	if isLocked(job) && text != "" {
		return "see Flink's log, since the job's secrets cannot be hidden without their key"
	}
	longestFirst := slices.SortedFunc(slices.Values(job.Secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range longestFirst {
		text = strings.NewReplacer(strings.ReplaceAll(secret, "'", "''"), hidden, secret, hidden).Replace(text)
	}
	if len(text) > maxCause {
		return strings.ToValidUTF8(text[:maxCause], "") + "..."
	}
	return text
}

// A State is Flink's word for what a job is doing. That of a job which it does not know is empty.
type State string

// The states that Weir tells apart. The others lead to one of these.
const (
	Running  State = "RUNNING"
	Finished State = "FINISHED"
	Failed   State = "FAILED"
	Canceled State = "CANCELED"
)

// Live reports whether a job runs, or may yet.
func (s State) Live() bool { return s != "" && s != Finished && s != Failed && s != Canceled }

// States returns the state of each job that the cluster lists, by id. The list
// leaves out a job whose master is slow to answer: see Manager.State.
func (g *Gateway) States(ctx context.Context) (map[string]State, error) {
	// Left to itself, the gateway tries a job manager that is down for a minute.
	rows, err := g.run(ctx, askTime, map[string]string{"rest.retry.max-attempts": "0"}, "SHOW JOBS")
	if err != nil {
		return nil, err
	}
	states := map[string]State{}
	for _, row := range rows {
		if len(row) < 3 {
			return nil, g.misunderstood()
		}
		states[row[0]] = State(row[2])
	}
	return states, nil
}

// Stop stops a job's run with a savepoint, and returns where that is.
func (g *Gateway) Stop(ctx context.Context, job *catalog.Job) (savepoint string, err error) {
	rows, err := g.run(ctx, actTime, map[string]string{"client.timeout": "9 min"}, "STOP JOB '"+ID(job)+"' WITH SAVEPOINT")
	if err != nil {
		return "", err
	}
	if len(rows) != 1 || len(rows[0]) != 1 || rows[0][0] == "" {
		return "", g.misunderstood()
	}
	return rows[0][0], nil
}

// Cancel begins to cancel a job's run, and reports whether the cluster knows it.
func (g *Gateway) Cancel(ctx context.Context, job *catalog.Job) (known bool, err error) {
	_, err = g.run(ctx, askTime, map[string]string{}, "STOP JOB '"+ID(job)+"'")
	if err != nil && strings.Contains(err.Error(), "FlinkJobNotFoundException") {
		return false, nil
	}
	return true, err
}
