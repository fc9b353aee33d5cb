// Package report keeps the benchmarks' results in a folder, and writes them as
// Markdown tables and an SVG chart.
//
//	report.go    results, and their files
//	sections.go  each benchmark's table and target
//	markdown.go  the tables
//	chart.go     the chart
package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
)

// A Measure names something that a run measures.
type Measure string

// The measures. Weir, View, Peer and Floor are seconds, but in a benchmark with pgbench they are transactions a second.
const (
	Events Measure = "events"
	Weir   Measure = "weir"
	View   Measure = "view"
	Peer   Measure = "peer"
	Floor  Measure = "floor"
	// PeerStopped is one for a run of the peer that was stopped at its time limit.
	PeerStopped Measure = "peerStopped"
	// PeerCheckpoint is the part of Peer that its last checkpoint took.
	PeerCheckpoint Measure = "peerCheckpoint"
	PeakMiB        Measure = "peakMiB"
	// OneWorker is seconds with one worker, and OneCore is that with one core for the whole process.
	OneWorker Measure = "oneWorker"
	OneCore   Measure = "oneCore"
	// BusyCores is how many cores the server keeps busy. In Workers it is the server with one worker.
	BusyCores Measure = "busyCores"
	// These are milliseconds.
	P50       Measure = "p50"
	P99       Measure = "p99"
	Longest   Measure = "longest"
	P99Beside Measure = "p99Beside"
	// Checkpoints counts those that were made during all the runs and their warm-up.
	Checkpoints Measure = "checkpoints"
	// These are microseconds for one commit, without and with the idle views.
	Commit        Measure = "commit"
	CommitIdle    Measure = "commitIdle"
	CommitCPU     Measure = "commitCPU"
	CommitCPUIdle Measure = "commitCPUIdle"
	// These are seconds for one statement.
	Copy    Measure = "copy"
	Update  Measure = "update"
	Delete  Measure = "delete"
	Filling Measure = "filling"
	Stall   Measure = "stall"
	Drop    Measure = "drop"
	// StateMB is the views' state before compression, and DiskMB is the store's files, in millions of bytes.
	StateMB Measure = "stateMB"
	DiskMB  Measure = "diskMB"
	// OneView and OneViewDiskMB are Weir and DiskMB with one view in place of many.
	OneView       Measure = "oneView"
	OneViewDiskMB Measure = "oneViewDiskMB"
	// These are milliseconds: a FLUSH with nothing to do, one after a new file, and the wait for a new file without one.
	IdleFlush    Measure = "idleFlush"
	NewFileFlush Measure = "newFileFlush"
	NewFile      Measure = "newFile"
	// These are milliseconds for one statement, on a server with few objects and on one with ten times as many.
	AmongFew      Measure = "amongFew"
	AmongMany     Measure = "amongMany"
	PeerAmongFew  Measure = "peerAmongFew"
	PeerAmongMany Measure = "peerAmongMany"
	// Matches counts those of a row pattern.
	Matches Measure = "matches"
	// RestPercent is the share of a core that the server takes with no client.
	RestPercent Measure = "restPercent"
)

// A Result is the runs of one case of a benchmark, made back to back.
type Result struct {
	Benchmark string                `json:"benchmark"`
	Case      string                `json:"case"`
	Runs      map[Measure][]float64 `json:"runs"`
}

// Add notes the value that one run gave for a measure.
func (r *Result) Add(m Measure, value float64) {
	if r.Runs == nil {
		r.Runs = map[Measure][]float64{}
	}
	r.Runs[m] = append(r.Runs[m], value)
}

// Median returns the median of a measure's runs. It is NaN if there are none, as is all that is computed from it.
func (r Result) Median(m Measure) float64 {
	runs := slices.Sorted(slices.Values(r.Runs[m]))
	if len(runs) == 0 {
		return math.NaN()
	}
	return (runs[(len(runs)-1)/2] + runs[len(runs)/2]) / 2
}

// Save puts a result among those in a folder, in place of any for the same case, and writes the tables and the chart anew.
func Save(dir string, r Result) error {
	path := filepath.Join(dir, "results.json")
	var all []Result
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &all)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(dir, 0o750)
	}
	if err != nil {
		return err
	}
	all = append(slices.DeleteFunc(all, func(old Result) bool { return old.Benchmark == r.Benchmark && old.Case == r.Case }), r)
	slices.SortFunc(all, inOrder)
	if text, err = json.MarshalIndent(all, "", " "); err != nil {
		return err
	}
	return errors.Join(write(path, string(text)), write(filepath.Join(dir, "results.md"), markdown(all)), write(filepath.Join(dir, "nexmark.svg"), chart(all)))
}

// inOrder puts q9 before q10.
func inOrder(a, b Result) int {
	return cmp.Or(cmp.Compare(a.Benchmark, b.Benchmark), cmp.Compare(len(a.Case), len(b.Case)), cmp.Compare(a.Case, b.Case))
}

// write replaces a file at once, so that a run which is cut off leaves the earlier results whole.
func write(path, text string) error {
	if err := os.WriteFile(path+".new", []byte(text), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func of(all []Result, benchmark string) []Result {
	return slices.DeleteFunc(slices.Clone(all), func(r Result) bool { return r.Benchmark != benchmark })
}
