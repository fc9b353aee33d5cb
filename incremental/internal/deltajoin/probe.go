package deltajoin

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

// A prober extends rows by the matching rows of one table. It gathers the pairs a batch at a time, however many a row has.
type prober struct {
	plan.Probe
	join *Join
	// path and place say which of the join's probes this is.
	path, place int
	batchRows   int
	sieve       *sieve
	next        stage
	// key lists the columns of the rows that give the probe's values, and carried those that are copied to the pairs.
	key, carried []int

	// in is the batch that is being extended, and out is the worker's.
	in  *changelog.Batch
	out *flow.Output
	// keys has the key of each of its rows, sought lists the rows whose key has no NULL, and matched marks those that have a pair.
	keys    changelog.Keys
	sought  []int32
	matched []bool
	// rowBytes bounds what a pair takes from any of its rows.
	rowBytes int

	// pairs holds those that have been gathered, and own has its vectors that the table's rows are decoded into.
	pairs *changelog.Batch
	own   []*sql.Vector
	// rows has the row of in for each pair, and bytes is about their size.
	rows  []int32
	bytes int

	listed listing
}

// A listing holds keys that an arrangement has given, each with the row of the batch that it was given for.
type listing struct {
	keys []byte
	ends []int
	rows []int32
}

func (l *listing) key(i int) []byte {
	if i == 0 {
		return l.keys[:l.ends[0]]
	}
	return l.keys[l.ends[i-1]:l.ends[i]]
}

func newProber(j *Join, path, place int, s *sieve, next stage, batchRows int) *prober {
	p := &prober{Probe: j.Paths[path][place], join: j, path: path, place: place, sieve: s, next: next, batchRows: batchRows}
	for _, value := range p.Values {
		p.key = append(p.key, j.Position(value))
	}
	p.pairs = &changelog.Batch{Columns: make([]*sql.Vector, len(j.Columns))}
	for i, c := range j.Columns {
		if !slices.Contains(s.read, i) {
			continue
		}
		p.pairs.Columns[i] = sql.NewVector(c.Type, 0)
		if c.Table != p.Table {
			p.carried = append(p.carried, i)
			continue
		}
		for len(p.own) <= c.Column {
			p.own = append(p.own, nil)
		}
		p.own[c.Column] = p.pairs.Columns[i]
	}
	return p
}

// needs lists the columns that the rows must have.
func (p *prober) needs() []int { return slices.Concat(p.carried, p.key) }

func (p *prober) push(b *changelog.Batch, out *flow.Output) error {
	p.begin(b, out)
	defer func() { p.in = nil }()
	if err := p.find(p.join.Finders[p.path][p.place]); err != nil {
		return err
	}
	if err := p.flush(); err != nil || !p.Pads {
		return err
	}
	return p.pad()
}

func (p *prober) begin(b *changelog.Batch, out *flow.Output) {
	p.in, p.out, p.rowBytes = b, out, 0
	for _, c := range p.carried {
		p.rowBytes += b.Columns[c].Widest()
	}
	p.keys.Encode(b, p.key)
	p.sought = p.sought[:0]
	for row := range b.Len() {
		if !changelog.HasNull(b, p.key, row) {
			p.sought = append(p.sought, int32(row))
		}
	}
	p.matched = slices.Grow(p.matched[:0], b.Len())[:b.Len()]
	clear(p.matched)
}

func (p *prober) soughtKey(i int) []byte { return p.keys.At(int(p.sought[i])) }

// find adds each pair.
func (p *prober) find(f Finders) error {
	switch {
	case p.join.FindsOne(p.Probe):
		return f.Table.Find(len(p.sought), p.soughtKey, func(i int, row []byte) error { return p.add(p.sought[i], row) })
	case p.Arrangement == nil:
		return f.Table.FindStarting(len(p.sought), p.soughtKey, func(i int, _, row []byte) error { return p.add(p.sought[i], row) })
	}
	l := &p.listed
	err := f.Arrangement.FindStarting(len(p.sought), p.soughtKey, func(i int, key, _ []byte) error {
		l.keys = append(l.keys, key[len(p.soughtKey(i)):]...)
		l.ends, l.rows = append(l.ends, len(l.keys)), append(l.rows, p.sought[i])
		if len(l.rows) < p.batchRows && len(l.keys) < changelog.BatchBytes {
			return nil
		}
		return p.fetchListed(f)
	})
	if err != nil {
		return err
	}
	return p.fetchListed(f)
}

func (p *prober) fetchListed(f Finders) error {
	l := &p.listed
	err := f.Table.Find(len(l.rows), l.key, func(i int, row []byte) error { return p.add(l.rows[i], row) })
	l.keys, l.ends, l.rows = l.keys[:0], l.ends[:0], l.rows[:0]
	if err != nil {
		return err
	}
	return p.out.Interrupted()
}

// add pairs a row of the batch with one of the table.
func (p *prober) add(row int32, stored []byte) error {
	changelog.DecodeRow(p.own, stored)
	p.rows, p.bytes = append(p.rows, row), p.bytes+len(stored)+p.rowBytes
	if len(p.rows) < p.batchRows && p.bytes < changelog.BatchBytes {
		return nil
	}
	return p.flush()
}

// complete gives the pairs their weights, and their columns from the batch.
func (p *prober) complete() {
	for _, c := range p.carried {
		p.pairs.Columns[c].AppendRows(p.in.Columns[c], p.rows)
	}
	for _, row := range p.rows {
		p.pairs.Weights = append(p.pairs.Weights, p.in.Weights[row])
	}
}

func (p *prober) reset() {
	p.pairs.Reset()
	p.rows, p.bytes = p.rows[:0], 0
}

// flush tests the pairs that have been gathered, and passes on those that match.
func (p *prober) flush() error {
	if len(p.rows) == 0 {
		return nil
	}
	defer p.reset()
	p.complete()
	passed, err := p.sieve.test(p.pairs, p.out)
	if err != nil {
		return err
	}
	for i := 0; p.Pads && i < len(passed); i++ {
		p.matched[p.rows[passed[i]]] = true
	}
	return p.sieve.forward(p.pairs, passed, p.next, p.out)
}

// pad passes on the rows that have no match, with NULLs.
func (p *prober) pad() error {
	for row, matched := range p.matched {
		if !matched {
			p.rows = append(p.rows, int32(row))
		}
	}
	if len(p.rows) == 0 {
		return nil
	}
	defer p.reset()
	p.complete()
	for _, v := range p.own {
		if v != nil {
			appendNulls(v, len(p.rows))
		}
	}
	return p.next.push(p.pairs, p.out)
}
