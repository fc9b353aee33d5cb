package core

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/sql"
)

// A replay reads a source from its start to where it was when a backfill began.
type replay struct {
	reader *connector.Reader
	// judge gives the rows the verdicts of their first reading. It is nil for a source with no watermark.
	judge *eventtime.Judge
	// undecoded counts the messages that the view is left without.
	undecoded undecoded
	warned    int // how many of the reader's warnings have been taken
}

// startReplays has a node hear the sources that were put off: live from now on, and by a replay up to now.
func (s *sequencer) startReplays(n *node) error {
	for b := n.backfill; len(b.putOff) > 0; b.putOff = b.putOff[1:] {
		if err := s.startReplay(n, s.nodes[b.putOff[0]]); err != nil {
			return err
		}
	}
	return nil
}

func (s *sequencer) startReplay(n, input *node) error {
	b := n.backfill
	if !input.begun() {
		return nil
	}
	until := input.Position.Clone()
	judge, err := s.judgeAgain(input, b.replaces)
	if err != nil {
		return err
	}
	options := s.readOptions(columnsInUse(input.obj, n))
	options.Until = &until
	reader, err := connector.Open(input.obj, options)
	if err == nil {
		b.replays[input.obj.ID] = &replay{reader: reader, judge: judge}
	}
	return err
}

// replaySlice delivers what the private readers have ready, and returns the fault of one that has failed.
func (s *sequencer) replaySlice(n *node, taken *intake) error {
	b := n.backfill
	for id, r := range b.replays {
		room := b.pace.share(len(b.replays))
		for _, chunk := range r.reader.Take(room) {
			room -= weigh(chunk)
			taken.chunks, taken.full = append(taken.chunks, chunk), taken.full || room <= 0
			b.rowsRead += int64(chunk.Rows.Len())
			r.undecoded.add(chunk)
			s.replayChunk(n, s.nodes[id], r.judge, chunk)
		}
		status := r.reader.Status()
		r.advance(status.Partitions)
		if status.Failed != nil {
			return sourceError(s.nodes[id].obj, status.Failed)
		}
		if err := b.warn(status.Warnings[r.warned:]); err != nil {
			return err
		}
		if r.warned = len(status.Warnings); status.Done {
			s.omissions.addWarnings(s.nodes[id].obj, status.Warnings)
			b.warnings = append(b.warnings, r.undecoded.report(s.nodes[id].obj, &s.omissions)...)
			s.closing.Go(r.reader.Close)
			delete(b.replays, id)
		}
	}
	return nil
}

// warn takes a reader's warnings, which tell of history that is gone.
func (b *backfill) warn(warnings []*sql.Error) error {
	if b.wholeHistory && len(warnings) > 0 {
		return sql.Errorf(sql.ObjectNotInPrerequisiteState, "the view needs history that is gone").WithDetail("%s", warnings[0].Message).
			WithHint("The old view is unchanged. Set the option history = 'available' to build from what is left.")
	}
	b.warnings = append(b.warnings, warnings...)
	return nil
}

// judgeAgain returns the judge for a second reading of a source, or nil if it has no watermark.
// view, unless zero, is the one that the reading is to agree with.
func (s *sequencer) judgeAgain(source *node, view catalog.ID) (*eventtime.Judge, error) {
	if source.Clock == nil {
		return nil, nil
	}
	clock := source.Clock.Rewound()
	for _, partition := range source.Position.Partitions() {
		clock.Partition(partition)
	}
	if source.obj.Columns[timeColumn(source.obj)].ProcessingTime {
		return eventtime.NewJudge(eventtime.Rules{ProcessingTime: true}, clock, nil), nil
	}
	raises, err := pastRaises(view, source.obj.ID, s.latest())
	if err != nil {
		return nil, err
	}
	return newTimeJudge(source.obj, clock, s.latest(), raises)
}

// replayChunk gives a node a chunk of a source's earlier messages.
func (s *sequencer) replayChunk(n, source *node, judge *eventtime.Judge, chunk *connector.Chunk) {
	obj := source.obj
	rows := s.complete(obj, chunk.Rows, s.now)
	var v eventtime.Verdict
	if judge != nil {
		v = judgeChunk(judge, obj, chunk, rows, s.now)
	}
	if len(v.Behind) == 0 || !n.usesFrontiersOf(source) {
		s.deliver(n, obj.ID, []*changelog.Batch{rows})
		return
	}
	if n.flow.MayLeaveOut(obj.ID) && !source.policy.DropLate {
		rows = s.complete(obj, chunk.Whole(), s.now)
	}
	punctual, behind := separate(obj, rows, v)
	s.deliver(n, obj.ID, []*changelog.Batch{punctual}, behind)
}

// advance moves the replay's watermark, which a partition that has been read through does not hold.
func (r *replay) advance(partitions []connector.PartitionStatus) {
	if r.judge == nil {
		return
	}
	for _, p := range partitions {
		r.judge.Partition(p.Partition).Idle = p.Drained
	}
	r.judge.Advance()
}
