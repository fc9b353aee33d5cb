package build

import (
	"cmp"
	"context"
	"reflect"
	"slices"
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
//
// The node never hears a source that its own transaction revises, since the shared reader goes by the committed definition.
// Such a source is read in rounds, each to where that reader has got by then. The last ends while the source is locked.
type replays struct {
	job  *Job
	left map[catalog.ID]*replay
	pace ingest.Pace
	// revised has the next definitions of those sources, and resting their replays between two rounds.
	revised map[catalog.ID]*catalog.Object
	resting map[catalog.ID]*replay
}

// A replay is that of one source.
type replay struct {
	source *graph.Node
	// object is the definition that it reads by, and until is where the present round ends.
	object *catalog.Object
	until  connector.Position
	reader *connector.Reader
	// judge gives the rows the verdicts of their first reading. It is nil for a source with no watermark.
	judge *eventtime.Judge
	// undecoded counts the messages that the view is left without.
	undecoded rejects.Undecoded
	warned    int // how many of the reader's warnings have been taken
}

func newReplays(j *Job) replays {
	return replays{
		job: j, left: map[catalog.ID]*replay{}, pace: ingest.NewPace(j.loop.Options),
		revised: map[catalog.ID]*catalog.Object{}, resting: map[catalog.ID]*replay{},
	}
}

// Revised reports whether a source gives other rows, or other watermarks, by its next definition.
func Revised(was, next *catalog.Object) bool {
	alike := func(a, b catalog.Column) bool {
		a.Name, a.Field, a.Comment, a.DefaultText = cmp.Or(a.Field, a.Name), "", "", ""
		b.Name, b.Field, b.Comment, b.DefaultText = cmp.Or(b.Field, b.Name), "", "", ""
		return reflect.DeepEqual(a, b)
	}
	return was != next && (!slices.EqualFunc(was.Columns, next.Columns, alike) || !reflect.DeepEqual(was.Watermark, next.Watermark) ||
		!reflect.DeepEqual(was.Connector, next.Connector) || was.TimeZone != next.TimeZone)
}

func (rs *replays) isRevised(source catalog.ID) bool { return rs.revised[source] != nil }

func (rs *replays) start(source *graph.Node) (err error) {
	j := rs.job
	r := &replay{source: source, object: cmp.Or(rs.revised[source.ID()], source.Object)}
	if !j.spec.skipsHistory {
		if err := j.warn(ingest.FormerInput(r.object)); err != nil {
			return err
		}
	}
	if graph.Redirected(source.Object, r.object) || j.spec.skipsHistory || !source.Position.Begun() && !rs.isRevised(source.ID()) {
		return nil
	}
	if r.judge, err = j.sources.Clocks.JudgeAgain(source, r.object, j.spec.Replaces); err != nil {
		return err
	}
	if !source.Position.Begun() {
		rs.resting[source.ID()] = r
		return nil
	}
	return rs.startRound(r)
}

func (rs *replays) startRound(r *replay) (err error) {
	options := rs.job.sources.ReadOptions(graph.ColumnsInUse(r.object, rs.job.Node))
	options.From, r.until = r.until, r.source.Position.Clone()
	options.Until, r.warned = new(r.until.Clone()), 0
	if r.reader, err = connector.Open(r.object, options); err != nil {
		return err
	}
	delete(rs.resting, r.source.ID())
	rs.left[r.source.ID()] = r
	return nil
}

// level reports whether every source has been read as far as its shared reader has.
func (rs *replays) level() bool {
	for _, r := range rs.resting {
		if !r.until.Reached(r.source.Position) {
			return false
		}
	}
	return len(rs.left) == 0
}

// resume starts another round of each revised source that has moved on.
func (rs *replays) resume() error {
	for _, r := range rs.resting {
		if r.until.Reached(r.source.Position) {
			continue
		}
		if err := rs.startRound(r); err != nil {
			return err
		}
	}
	return nil
}

// next returns what the private readers have ready, or nil. It notes the fault of one that has failed.
func (rs *replays) next(f *feed) *part {
	if f.filled {
		f.failure = cmp.Or(f.failure, rs.resume())
	}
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
	obj, unit, now := r.object, j.Node.Unit, j.loop.NewEntry().Now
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
	j, obj, status := rs.job, r.object, r.reader.Status()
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
		if rs.isRevised(obj.ID) {
			r.undecoded, rs.resting[obj.ID] = rejects.Undecoded{}, r
		}
	}
	return nil
}

// frontiers returns how far the earlier messages of each source have come, if it has any left or is revised.
func (rs *replays) frontiers() map[catalog.ID]change.Frontiers {
	all := map[catalog.ID]change.Frontiers{}
	for _, some := range []map[catalog.ID]*replay{rs.left, rs.resting} {
		for id, r := range some {
			all[id] = nil
			if r.source.Frontiers != nil && graph.TimeColumn(r.object) == graph.TimeColumn(r.source.Object) {
				all[id] = eventtime.FrontiersAt(r.object, rs.watermarkOf(r))
			}
		}
	}
	return all
}

// watermarkOf returns how far a replay has come. A source's watermark does not go back for a longer delay, so one that has caught up takes that.
func (rs *replays) watermarkOf(r *replay) int64 {
	if rs.resting[r.source.ID()] != nil && r.until.Reached(r.source.Position) {
		return r.source.Clock.Watermark
	}
	return min(r.judge.Watermark, r.source.Clock.Watermark)
}

func (rs *replays) close() {
	for _, r := range rs.left {
		r.reader.Close()
	}
}
