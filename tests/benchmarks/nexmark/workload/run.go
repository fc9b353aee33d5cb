package workload

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Timing is one run of one query.
type Timing struct {
	Seconds, CPUSeconds float64
	// PeakBytes is the most memory that the process held, where that is measured.
	PeakBytes int64
	// Unfinished says that the run was stopped after Seconds, with no result.
	Unfinished bool
}

// Select returns the queries in a list of names with commas between, or all of them for "all".
func Select(names string) ([]Query, error) {
	if names == "all" {
		return Queries, nil
	}
	var queries []Query
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(Queries, func(q Query) bool { return q.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no query %q", name)
		}
		queries = append(queries, Queries[i])
	}
	return queries, nil
}

// Cached is Load for a folder under the user's cache folder.
func Cached(count int) (*Data, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	return Load(filepath.Join(cache, "weir", "nexmark-"+strconv.Itoa(count)), count)
}

// WarmUp returns the first fifth of the events, for runs that are not timed.
func (d *Data) WarmUp() (*Data, error) { return Cached(max(d.Events/5, 100)) }

// Read returns the number of events that a query reads.
func (d *Data) Read(q Query) (events int) {
	for _, table := range q.Tables {
		events += d.Rows[table]
	}
	return events
}

// File returns the path of a table's events.
func (d *Data) File(table string) string { return filepath.Join(d.Dir, table+".jsonl") }

// Topic returns the name under which a Kafka broker holds a table's events.
func (d *Data) Topic(table string) string { return table + "-" + strconv.Itoa(d.Events) }

// DigestQuery returns the SQL that gives the Digest of q's result, which is in a relation.
func (q Query) DigestQuery(relation string) string {
	return "SELECT count(*), coalesce(sum(" + q.Summand + "), 0)::bigint FROM " + relation
}

// Check fails unless d is the wanted digest.
func (d Digest) Check(want Digest) error {
	if d != want {
		return fmt.Errorf("wrong result: got %+v, want %+v", d, want)
	}
	return nil
}

// CheckSink checks a count of changes, which may be more than the rows that they leave.
func (q Query) CheckSink(changes int, want Digest) error {
	if changes < want.Rows || (q.AppendOnly && changes > want.Rows) {
		return fmt.Errorf("wrong result: the sink got %d changes for a result of %d rows", changes, want.Rows)
	}
	return nil
}
