package decode

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// A Decoder decodes blocks of messages on one goroutine.
type Decoder struct {
	// Block and Out are those of the present call of Decode.
	Block *feed.Block
	Out   *Output
	// Writer is that of the message being read. An envelope sets it.
	Writer Writer
	// RewriteKey, unless nil, is given each key that has been opened, and returns what stands for it. An envelope sets it.
	RewriteKey func(key []byte, s *Schema) ([]byte, *Schema)
	// UnwrapRun, unless nil, is tried before the envelope's Unwrap. An envelope sets it.
	UnwrapRun UnwrapRun

	spec   *Spec
	parser Parser
	// records is parser, if that can open records.
	records RecordParser
	unwrap  Unwrap

	fieldSet
	keys []*Field
	// composites has what reads each composite type that a value has been given for.
	composites map[sql.Type]*composite

	computed []computed
	domains  []domainColumn
	// record is for rows that come as bytes, and keyRecord for the keys of messages.
	record, keyRecord *Record
	// allRecords has those two, and the envelope's.
	allRecords []*Record
	columnar   columnar
	// schema is the one whose meanings the fields have.
	schema  *Schema
	schemas []knownSchema

	// serial numbers the row being filled. It never repeats.
	serial uint64
	// lastUnsent is the serial of the last row to have a placeholder.
	lastUnsent uint64
	// rowBytes is the size of the JSON of the row being filled.
	rowBytes int
	// overlaying says that a field keeps the first value that it is given, not the last.
	overlaying bool
	// divided says that Block is a copy in which each event of a batch is a message.
	divided bool
	// origins holds the index in the block of each row's message.
	origins []int32
	// failures holds why a message, by its index, is a dead letter.
	failures map[int32]error

	text, name, octets, digits, keyText []byte // scratch
	instants                            *sql.Vector
}

// NewDecoder returns a decoder that follows s.
func (s *Spec) NewDecoder() (*Decoder, error) {
	d := &Decoder{spec: s, Writer: s.writer, failures: map[int32]error{}, fieldSet: newFieldSet(), composites: map[sql.Type]*composite{}}
	d.record, d.keyRecord = d.NewRecord(), d.NewRecord()
	for i, c := range s.columns {
		if !c.IsField() {
			continue
		}
		f, err := s.newField(i)
		if err != nil {
			return nil, err
		}
		d.add(f)
		if f.key {
			d.keys = append(d.keys, f)
		}
	}
	if s.Format != nil {
		d.parser = s.NewParser(d)
		d.records, _ = d.parser.(RecordParser)
		d.unwrap = s.Envelope.New(d)
	}
	return d, d.compile()
}

// Spec returns what the decoder follows.
func (d *Decoder) Spec() *Spec { return d.spec }

// Parser returns the decoder's parser.
func (d *Decoder) Parser() Parser { return d.parser }

// Decode replaces out with what the block's messages hold, and reuses its memory.
// It may wait for a schema registry; if ctx ends meanwhile, out has no meaning.
func (d *Decoder) Decode(ctx context.Context, block *feed.Block, out *Output) {
	d.begin(d.inUTF8(block), out)
	if d.parser == nil {
		d.takeTyped()
	} else {
		d.parseMessages(ctx)
		d.releaseRecords()
	}
	d.describeRows()
	d.fillIncluded()
	d.checkDomains()
	d.fillComputed()
	if len(d.failures) > 0 {
		d.dropFailed()
	}
	d.Block, d.divided = block, false // A copy would keep the block's memory in use.
}

func (d *Decoder) parseMessages(ctx context.Context) {
	d.parser.BeginBlock(ctx)
	for next := int32(0); int(next) < len(d.Block.Messages); {
		added, refused := int32(0), int32(len(d.Block.Messages))
		if d.UnwrapRun != nil {
			added, refused = d.UnwrapRun(next)
		}
		next += added
		next = d.unwrapEach(next, min(next+refused, int32(len(d.Block.Messages))))
	}
}

// unwrapEach reads the messages from one up to another, one by one, and returns the one to go on with.
// It stops early when it has divided the block's batches.
func (d *Decoder) unwrapEach(from, to int32) int32 {
	for i := from; i < to; i++ {
		rows := len(d.origins)
		err := d.unwrap(i)
		if err == nil {
			continue
		}
		d.rollBack(rows)
		err = d.divideAt(i, err)
		if err == nil {
			return i
		}
		d.failures[i] = err
	}
	return to
}

func (d *Decoder) begin(block *feed.Block, out *Output) {
	d.Block, d.Out, d.origins = block, out, d.origins[:0]
	clear(d.failures)
	rows := out.Rows
	if rows == nil {
		rows = &changelog.Batch{Columns: make([]*sql.Vector, len(d.spec.columns))}
	}
	for i, c := range d.spec.columns {
		if !d.spec.kept[i] {
			rows.Columns[i] = nil
		} else if rows.Columns[i] == nil {
			rows.Columns[i] = sql.NewVector(c.Type, len(block.Messages))
		}
	}
	rows.Reset()
	*out = Output{Rows: rows, Offsets: out.Offsets[:0], Timestamps: out.Timestamps[:0], Commands: out.Commands[:0], Unchanged: out.Unchanged[:0], Links: out.Links[:0], Events: out.Events[:0], WALPlaces: out.WALPlaces[:0]}
	out.Timestamps = slices.Grow(out.Timestamps, len(block.Meta))
	if d.spec.Envelope.Ordered {
		out.Events = slices.Grow(out.Events, len(block.Meta))
	}
	for _, f := range d.fields {
		if f.kept {
			f.out = rows.Columns[f.column]
			f.out.Data = slices.Grow(f.out.Data, f.bytesPerRow*len(block.Messages))
		}
	}
}

// BeginRow starts a row, in which no field has a value yet.
func (d *Decoder) BeginRow() { d.serial++ }

// EndRow completes the row of a message with what its value left out.
func (d *Decoder) EndRow(message int32) error {
	for _, f := range d.fields {
		if f.filled != d.serial {
			if err := f.put(f.missing); err != nil {
				return f.Blame(err)
			}
		}
	}
	d.origins = append(d.origins, message)
	return nil
}

// rollBack forgets all but the first rows.
func (d *Decoder) rollBack(rows int) {
	d.origins, d.Out.Commands = d.origins[:rows], d.Out.Commands[:min(rows, len(d.Out.Commands))]
	for cells := d.Out.Unchanged; len(cells) > 0 && int(cells[len(cells)-1].Row) >= rows; cells = d.Out.Unchanged {
		d.Out.Unchanged = cells[:len(cells)-1]
	}
	for links := d.Out.Links; len(links) > 0 && int(links[len(links)-1].Row) >= rows; links = d.Out.Links {
		d.Out.Links = links[:len(links)-1]
	}
	for _, f := range d.fields {
		if f.kept {
			f.out.Truncate(rows)
		}
	}
}

// describeRows fills in what is known of each row from its message alone.
func (d *Decoder) describeRows() {
	out, n := d.Out, len(d.origins)
	weights, offsets := slices.Grow(out.Rows.Weights, n)[:n], slices.Grow(out.Offsets, n)[:n]
	messages := d.Block.Messages
	for row, message := range d.origins {
		weights[row], offsets[row] = 1, messages[message].Offset
	}
	out.Rows.Weights, out.Offsets = weights, offsets
	if len(d.Block.Meta) > 0 {
		for _, message := range d.origins {
			out.Timestamps = append(out.Timestamps, d.Block.Meta[message].Timestamp)
		}
	}
	for _, f := range d.fields {
		if size := len(f.out.Data); f.kept && n > 0 {
			f.bytesPerRow = min((size+size/8)/n, maxReserve)
		}
	}
}

// maxReserve bounds the bytes set aside for a value before it is seen.
const maxReserve = 512

// failRow makes a dead letter of the message that a finished row came from.
// A Delete needs only its key, if it has one, and a Truncate nothing.
func (d *Decoder) failRow(row, column int, err error) {
	if d.spec.changing && d.Out.Commands[row] != feed.Upsert {
		if d.Out.Commands[row] == feed.Truncate || !d.spec.keyed[column] || d.Out.LinkOf(row).Naming == Unnamed {
			return
		}
	}
	if message := d.origins[row]; d.failures[message] == nil {
		d.failures[message] = fmt.Errorf("column %q: %w", d.spec.columns[column].Name, err)
	}
}

// dropFailed turns the failures into dead letters, and removes any rows of their messages.
func (d *Decoder) dropFailed() {
	out := d.Out
	for _, message := range slices.Sorted(maps.Keys(d.failures)) {
		out.DeadLetters = append(out.DeadLetters, d.deadLetter(message, d.failures[message]))
	}
	var good []int32
	for row, message := range d.origins {
		if d.failures[message] == nil {
			good = append(good, int32(row))
		}
	}
	if len(good) < len(d.origins) {
		*out = out.Select(good)
	}
}

func (d *Decoder) deadLetter(message int32, err error) DeadLetter {
	m := d.Block.Messages[message]
	text := d.spec.adviseOfEncoding(err).Error()
	if len(text) > maxErrorBytes {
		text = text[:maxErrorBytes] + "..."
	}
	if number, count := d.placeInBatch(message); count > 1 {
		text = fmt.Sprintf("event %d of %d: %s", number, count, text)
	}
	if files := d.Block.Files; files != nil && d.Block.Part != nil {
		text = fmt.Sprintf("%s (file %q, row %d)", text, files.File.Name, m.Offset-files.File.Start+1)
	} else if files != nil {
		text = fmt.Sprintf("%s (file %q, byte %d)", text, files.File.Name, m.Offset-files.File.Start)
	}
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", `\0`), "\ufffd")
	return DeadLetter{Offset: m.Offset, Payload: bytes.Clone(m.Value[:min(len(m.Value), MaxPayload)]), Error: text}
}

// maxErrorBytes bounds a dead letter's error, which may quote a value.
const maxErrorBytes = 1000
