package build

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/marks"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/storage"
)

// sliceBatches is the size of a slice of stored rows.
const sliceBatches = 32

// scans reads a node's stored inputs, one after another.
type scans struct {
	// left holds the inputs that have rows left. The first is under way, and has got as far as cursor.
	left   []catalog.ID
	cursor []byte
	parts  partReader
	// marks serves the scan that is under way. It is nil if none could matter.
	marks *marks.Reader
}

func (s *scans) awaits(input catalog.ID) bool { return slices.Contains(s.left, input) }

// next returns the next slice of the first input.
func (s *scans) next(f *feed) *part {
	n, options := f.job.Node, f.job.loop.Options
	input := f.job.loop.Machine.Graph.Node(s.left[0]).Object
	if s.cursor == nil {
		s.marks, s.parts = nil, partReader{}
		if marks.Kept(input) && n.Unit.UsesFrontiersOf(input.ID) {
			s.marks = marks.NewReader(input, f.job.spec.Replaces)
		}
	}
	slice := &scanSlice{
		input: input, waiting: s.left[1:], marks: s.marks, parts: s.parts, rowsRead: &f.rowsRead,
		scan: storage.Scan{Columns: graph.ColumnsInUse(input, n), Resume: s.cursor, Limit: sliceBatches * options.BatchRows},
	}
	return &part{add: slice.add, done: func() {
		s.cursor, s.parts = slice.scan.Resume, slice.parts
		if slice.ended {
			s.left = s.left[1:]
		}
	}}
}

// A scanSlice is one step's part of a scan.
type scanSlice struct {
	input *catalog.Object
	// waiting lists the inputs whose scans have not begun.
	waiting  []catalog.ID
	scan     storage.Scan
	parts    partReader
	marks    *marks.Reader
	rowsRead *atomic.Int64
	ended    bool
}

func (s *scanSlice) add(_ context.Context, step *compute.Step) (err error) {
	id := s.input.ID
	step.Scanned = map[catalog.ID][]byte{}
	for _, later := range s.waiting {
		ignore(step, later)
		step.Scanned[later] = []byte{}
	}
	step.Inputs[id] = s.passed(step.Inputs[id])
	marked := false
	if s.marks != nil {
		if marked, err = s.marks.Use(step.Rows); err != nil {
			return err
		}
	}
	if marked {
		s.scan.Columns = nil
	}
	batches, resume, err := s.parts.read(step.Rows, s.input.StoredAt(), s.scan, step.Workers)
	if err != nil {
		return err
	}
	for _, rows := range batches {
		s.rowsRead.Add(int64(rows.Len()))
		c := change.Change{Rows: []*changelog.Batch{rows}}
		if marked {
			c, err = s.marks.Separate(rows)
		}
		if err != nil {
			return err
		}
		addTo(step, id, c)
	}
	s.scan.Resume, s.ended = resume, resume == nil
	if !s.ended {
		holdBack(step, id, nil)
		step.Scanned[id] = s.scan.Resume
	}
	return nil
}

// passed returns those of the input's live changes that lie behind the cursor, which the scan will not meet.
func (s *scanSlice) passed(in incremental.Input) (out incremental.Input) {
	layout, cursor := compute.LayoutOf(s.input), s.scan.Resume
	out.Frontiers = in.Frontiers
	if cursor == nil {
		return out
	}
	filter := func(batches []*changelog.Batch) (passed []*changelog.Batch) {
		for _, b := range batches {
			if rows := layout.Passed(b, cursor); len(rows) > 0 {
				passed = append(passed, b.Select(rows))
			}
		}
		return passed
	}
	out.Batches, out.More = filter(in.Batches), change.Mapped(in.More, filter)
	for _, behind := range in.Behind {
		if rows := layout.Passed(behind.Rows, cursor); len(rows) > 0 {
			out.Behind = append(out.Behind, behind.Select(rows))
		}
	}
	for _, segment := range in.History {
		out.History = append(out.History, incremental.Segment{Changes: change.Mapped(segment.Changes, filter), Ordered: segment.Ordered})
	}
	return out
}
