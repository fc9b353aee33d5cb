package build

import (
	"cmp"
	"context"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/rejects"
)

// replays reads a node's sources from their starts to where they were when the node began to hear them.
type replays struct {
	job  *Job
	left map[catalog.ID]*replay
	pace ingest.Pace
}

// A replay is that of one source.
type replay struct {
	source *graph.Node
	reader *connector.Reader
	// judge gives the rows the verdicts of their first reading. It is nil for a source with no watermark.
	judge *eventtime.Judge
	// undecoded counts the messages that the view is left without.
	undecoded rejects.Undecoded
	warned    int // how many of the reader's warnings have been taken
}

func newReplays(j *Job) replays {
	return replays{job: j, left: map[catalog.ID]*replay{}, pace: ingest.NewPace(j.loop.Options)}
}

func (rs *replays) start(source *graph.Node) error {
	if !source.Position.Begun() {
		return nil
	}
	j := rs.job
	judge, err := j.sources.Clocks.JudgeAgain(source, j.spec.Replaces)
	if err != nil {
		return err
	}
	options := j.sources.ReadOptions(graph.ColumnsInUse(source.Object, j.Node))
	options.Until = new(source.Position.Clone())
	reader, err := connector.Open(source.Object, options)
	if err == nil {
		rs.left[source.ID()] = &replay{source: source, reader: reader, judge: judge}
	}
	return err
}

// next returns what the private readers have ready, or nil. It notes the fault of one that has failed.
func (rs *replays) next(f *feed) *part {
	var chunks []*connector.Chunk
	changes := map[catalog.ID][]change.Change{}
	running, full, start := len(rs.left), false, time.Now()
	for id, r := range rs.left {
		for room := rs.pace.Share(running); !full || room > 0; {
			taken := r.reader.Take(1)
			if len(taken) == 0 {
				break
			}
			for _, chunk := range taken {
				f.rowsRead.Add(int64(chunk.Rows.Len()))
				room, changes[id] = room-ingest.Weigh(chunk), append(changes[id], r.take(rs.job, chunk))
			}
			chunks, full = append(chunks, taken...), full || room <= 0
		}
		f.failure = cmp.Or(f.failure, rs.watch(r))
	}
	if chunks == nil && len(rs.left) == running {
		return nil
	}
	add := func(_ context.Context, s *compute.Step) error {
		for id, all := range changes {
			for _, c := range all {
				addTo(s, id, c)
			}
		}
		return nil
	}
	return &part{add: add, done: func() {
		if full {
			rs.pace.Note(time.Since(start), false)
		}
		for _, chunk := range chunks {
			chunk.Release()
		}
	}}
}

// take returns a chunk of the source's earlier messages as the job's node is given it.
func (r *replay) take(j *Job, chunk *connector.Chunk) change.Change {
	r.undecoded.Add(chunk)
	obj, unit, now := r.source.Object, j.Node.Unit, j.loop.NewEntry().Now
	rows := j.sources.Complete(obj, chunk.Rows, now)
	var v eventtime.Verdict
	if r.judge != nil {
		v = ingest.JudgeChunk(r.judge, obj, chunk, rows, now)
	}
	if len(v.Behind) == 0 || !unit.UsesFrontiersOf(obj.ID) {
		return change.Change{Rows: []*changelog.Batch{rows}}
	}
	if unit.MayLeaveOut(obj.ID) && !r.source.Policy.DropLate {
		rows = j.sources.Complete(obj, chunk.Whole(), now)
	}
	punctual, behind := change.Separate(obj, rows, v)
	return change.Change{Rows: []*changelog.Batch{punctual}}.WithBehind(behind)
}

// watch moves a replay's watermark, and ends it if it is done. It returns why the job cannot go on, if it cannot.
func (rs *replays) watch(r *replay) error {
	j, obj, status := rs.job, r.source.Object, r.reader.Status()
	if r.judge != nil {
		for _, p := range status.Partitions {
			r.judge.Partition(p.Partition).Idle = p.Drained // A partition that has been read through holds nothing back.
		}
		r.judge.Advance()
	}
	if status.Failed != nil {
		return ingest.NameFault(obj, status.Failed)
	}
	if err := j.warn(status.Warnings[r.warned:]); err != nil {
		return err
	}
	r.warned = len(status.Warnings)
	if status.Done {
		omissions := &j.loop.Machine.Omissions
		omissions.AddWarnings(obj, status.Warnings)
		j.Warnings = append(j.Warnings, r.undecoded.Report(obj, omissions)...)
		j.loop.Background.Go(r.reader.Close)
		delete(rs.left, obj.ID)
	}
	return nil
}

// frontiers returns how far the earlier messages of each source have come, if it has any left.
func (rs *replays) frontiers() map[catalog.ID]change.Frontiers {
	all := map[catalog.ID]change.Frontiers{}
	for id, r := range rs.left {
		all[id] = nil
		if r.source.Frontiers != nil {
			all[id] = eventtime.FrontiersAt(r.source.Object, min(r.judge.Watermark, r.source.Clock.Watermark))
		}
	}
	return all
}

func (rs *replays) close() {
	for _, r := range rs.left {
		r.reader.Close()
	}
}
