package flink

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
)

// restore goes on with a folder that is restored from a backup of the present one.
func (b *bench) restore() {
	b.t.Helper()
	backup, dir := filepath.Join(b.Options.Files, "backup"), filepath.Join(b.t.TempDir(), "copy")
	b.Exec("BACKUP TO '" + backup + "'")
	if err := b.Stop(); err != nil {
		b.t.Fatal(err)
	}
	if err := engine.Restore(backup, dir, slog.New(slog.DiscardHandler)); err != nil {
		b.t.Fatal(err)
	}
	b.Options.Dir = dir
	b.Restart()
}

func TestACopyLeavesJobsAloneUntilItIsResumed(t *testing.T) {
	for _, resume := range []string{"ALTER MATERIALIZED VIEW v RESUME", "ALTER SYSTEM RESUME"} {
		t.Run(resume, func(t *testing.T) {
			b := newBench(t)
			b.Exec(highest + "; " + strings.Replace(highest, " v ", " dropped ", 1))
			topics := []string{"events", b.topic(), b.flink.jobs[1].settings["pipeline.name"]}
			b.restore()
			b.reports("paused", "RESUME")
			b.Exec("DROP MATERIALIZED VIEW dropped; ALTER MATERIALIZED VIEW v SET (parallelism = 2)")
			b.Restart()
			b.idle()
			b.hasJobs("RUNNING 1", "RUNNING 1")
			b.write(`+1 "a"`)
			b.sees("SELECT * FROM v", "1|a")

			b.Exec(resume)
			b.sees(status, "running")
			b.hasJobs("FINISHED 1", "RUNNING 1", "RUNNING 2 from 0")
			b.hasTopics(topics...)
			b.Exec("DROP MATERIALIZED VIEW v")
			b.hasJobs("FINISHED 1", "RUNNING 1", "CANCELED 2 from 0")
		})
	}
}
