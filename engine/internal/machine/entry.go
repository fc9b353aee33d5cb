package machine

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// An Entry is all that a step's results depend on, beside the state before it.
// Its replay needs nothing else: no broker, file or clock.
type Entry struct {
	// Epoch is the next one. An entry whose Action changes nothing that can be seen may have the present one instead.
	Epoch     changelog.Epoch `json:"-"` // The journal keeps it.
	Now       int64           `json:"now"`
	LastRowID int64           `json:"lastRowID"`
	// Flush makes EMIT EVERY let go of what it holds.
	Flush  bool     `json:"flush,omitempty"`
	Inputs []*Input `json:"inputs,omitempty"`
	// Raises let views go on without inputs that are idle.
	Raises []Raise `json:"raises,omitempty"`
	// Catalog, unless nil, holds the definitions from now on. It may add tables, sources and objects that do not
	// run, and drop anything. Views, sinks and indexes come in by an Action.
	Catalog *catalog.Catalog `json:"-"`
	// Patch stands for Catalog in an entry that has been decoded, until Replay has the catalog that it applies to.
	Patch *catalog.Patch `json:"-"`
	// Restarted lists sources that nothing reads any more. Their next reader needs every message, so they start afresh.
	Restarted []catalog.ID `json:"restarted,omitempty"`
	// Cleared lists sources that are about to be read from their start, and so to reject again what they did before.
	Cleared []catalog.ID `json:"cleared,omitempty"`
	// Lagged repeats the Effects.Lagged of the entry before this one.
	Lagged []catalog.ID `json:"lagged,omitempty"`

	// Action, unless nil, is a change that no journal can hold. Only a checkpoint makes it durable.
	Action Action `json:"-"`
	// Limit, unless nil, says how long the step waits for each node.
	Limit Limit `json:"-"`
}

// A Limit decides which nodes hold a step up for too long. Those are rolled back, and lag.
type Limit interface {
	// Begin returns the context of a node's part in a step, and a function to call at its end.
	// The context is nil for no limit, and may have ended already. spooled is the size of the node's input that is not in memory.
	// Several goroutines may call it at once.
	Begin(node catalog.ID, spooled int64) (context.Context, func())
}

// A Raise moves the frontiers by which a view reads one input.
type Raise struct {
	View      catalog.ID       `json:"view"`
	Input     catalog.ID       `json:"input"`
	Frontiers change.Frontiers `json:"frontiers"`
}

// An Input is what a table or source is given from outside. That relation must not be lagging.
type Input struct {
	ID catalog.ID `json:"id"`
	// Rows and then Spool, which is sealed, have the changes.
	Rows  []*changelog.Batch `json:"-"`
	Spool *storage.Spool     `json:"-"`
	// Marks move the position of the relation's connector.
	Marks []connector.Mark `json:"marks,omitempty"`
	// Clock, unless nil, is the relation's event time after the step.
	Clock *eventtime.Clock `json:"clock,omitempty"`
	// ClockChanges says that Clock has only the partitions that the step changes.
	ClockChanges bool `json:"clockChanges,omitempty"`
	// Truncate retracts every row that the relation has before the step.
	Truncate bool `json:"truncate,omitempty"`
	// Silent says that the changes only fill new columns, so that none but the relation's indexes hear of them.
	Silent bool `json:"silent,omitempty"`
	// TruncateAfter, unless nil, gives the number of batches that come before each truncation.
	TruncateAfter []int `json:"truncateAfter,omitempty"`
	// Behind names the rows that came behind the watermark.
	Behind []BehindRows `json:"behind,omitempty"`
	// Late counts the relation's rows that views on Flink have left out.
	Late int64 `json:"late,omitempty"`
	// Job, unless nil, says whether reads of a view on Flink fail from now on.
	Job *JobState `json:"job,omitempty"`

	// These describe the changes in the stored form. Tardy counts batches of format 1, whose rows came behind the watermark.
	Batches int             `json:"batches,omitempty"`
	Tardy   int             `json:"tardy,omitempty"`
	SpoolID storage.SpoolID `json:"spool,omitempty"`
	tardy   []*changelog.Batch
}

// A JobState holds the fault that has stopped the reading of a job's changelog, or nil.
type JobState struct {
	Fault *sql.Error `json:"fault,omitempty"`
}

// BehindRows names the rows of one of an input's batches that came behind the watermark.
type BehindRows struct {
	Batch      int     `json:"batch"`
	Rows       []int32 `json:"rows"`
	Watermarks []int64 `json:"watermarks"`
}

// Input returns a relation's part of the entry, adding it if there is none.
func (e *Entry) Input(id catalog.ID) *Input {
	for _, in := range e.Inputs {
		if in.ID == id {
			return in
		}
	}
	e.Inputs = append(e.Inputs, &Input{ID: id})
	return e.Inputs[len(e.Inputs)-1]
}

// Add gives a relation more changes.
func (e *Entry) Add(id catalog.ID, b *changelog.Batch) {
	if b.Len() > 0 {
		in := e.Input(id)
		in.Rows = append(in.Rows, b)
	}
}

// Adder returns the function that gives a relation more changes.
func (e *Entry) Adder(id catalog.ID) func(*changelog.Batch) {
	return func(b *changelog.Batch) { e.Add(id, b) }
}

// AddJudged gives a relation more rows, with the verdict on them.
func (e *Entry) AddJudged(id catalog.ID, b *changelog.Batch, v eventtime.Verdict) {
	if len(v.Behind) > 0 {
		in := e.Input(id)
		in.Behind = append(in.Behind, BehindRows{len(in.Rows), v.Behind, v.Watermarks})
	}
	e.Add(id, b)
}

func (e *Entry) hasSpool() bool {
	return slices.ContainsFunc(e.Inputs, func(in *Input) bool { return in.Spool != nil })
}

// A storedHeader is the JSON that the stored form begins with.
type storedHeader struct {
	*Entry
	CatalogBytes int `json:"catalogBytes,omitempty"`
	// Patched says that those bytes have only the objects that the entry changes. Format 1 stored them all.
	Patched bool `json:"patched,omitempty"`
}

// AppendTo appends the stored form: the length of a JSON header, the header, the changes of the catalog and the batches.
// before is the catalog that the entry is about to be applied to.
func (e *Entry) AppendTo(dst []byte, before *catalog.Catalog, keys *catalog.Keyring) []byte {
	var definitions []byte
	var err error
	if e.Catalog != nil {
		definitions, err = e.Catalog.PatchOf(before).Encode(keys)
	}
	for _, in := range e.Inputs {
		in.Batches = len(in.Rows)
		if in.Spool != nil {
			in.SpoolID = in.Spool.ID()
		}
	}
	header, headerErr := json.Marshal(storedHeader{e, len(definitions), e.Catalog != nil})
	if err = errors.Join(err, headerErr); err != nil {
		panic(fmt.Sprintf("encode the entry of epoch %d: %v", e.Epoch, err))
	}
	dst = append(append(binary.AppendUvarint(dst, uint64(len(header))), header...), definitions...)
	for _, in := range e.Inputs {
		for _, b := range in.Rows {
			dst = changelog.AppendBatch(dst, b)
		}
	}
	return dst
}

// DecodeEntry reads what AppendTo wrote, whose bytes the journal has verified. The entry is for Replay, and the caller releases it.
func DecodeEntry(store *storage.Store, keys *catalog.Keyring, epoch changelog.Epoch, data []byte) (*Entry, error) {
	text, data := cutHeader(data)
	header := storedHeader{Entry: &Entry{Epoch: epoch}}
	err := json.Unmarshal(text, &header)
	e := header.Entry
	if err == nil && header.CatalogBytes > 0 {
		if header.Patched {
			e.Patch, err = catalog.DecodePatch(data[:header.CatalogBytes], keys)
		} else {
			e.Catalog, err = catalog.Decode(data[:header.CatalogBytes], keys)
		}
		data = data[header.CatalogBytes:]
	}
	for _, in := range e.Inputs {
		all := make([]*changelog.Batch, in.Batches+in.Tardy)
		for i := 0; i < len(all) && err == nil; i++ {
			all[i], data, err = changelog.DecodeBatch(data)
		}
		in.Rows, in.tardy = all[:in.Batches:in.Batches], all[in.Batches:]
		if err == nil && in.SpoolID != 0 {
			in.Spool, err = store.OpenSpool(in.SpoolID)
		}
	}
	return e, err
}

// cutHeader divides an entry's stored form into its JSON header and the rest.
func cutHeader(data []byte) (header, rest []byte) {
	length, skip := binary.Uvarint(data)
	return data[skip : skip+int(length)], data[skip+int(length):]
}

// ConvertCatalog returns an entry's stored form with what convert makes of its catalog, if it has one. All else stays as it was written.
func ConvertCatalog(data []byte, convert func([]byte) ([]byte, error)) ([]byte, error) {
	const sizeField = "catalogBytes"
	text, rest := cutHeader(data)
	var header map[string]json.RawMessage
	if err := json.Unmarshal(text, &header); err != nil || header[sizeField] == nil {
		return data, err
	}
	size, err := strconv.Atoi(string(header[sizeField]))
	if err != nil {
		return nil, err
	}
	definitions, err := convert(rest[:size])
	if err != nil {
		return nil, err
	}
	header[sizeField] = json.RawMessage(strconv.Itoa(len(definitions)))
	text, err = json.Marshal(header)
	return slices.Concat(binary.AppendUvarint(nil, uint64(len(text))), text, definitions, rest[size:]), err
}

// Release lets go of the spools of an entry that has been decoded.
func (e *Entry) Release() {
	for _, in := range e.Inputs {
		if in.Spool != nil {
			in.Spool.Release()
		}
	}
}

// Abridge leaves out of the entry's clocks the partitions that are the same in a graph, which it is about to be applied to.
func (e *Entry) Abridge(g *graph.Graph) {
	for _, in := range e.Inputs {
		n := g.Node(in.ID)
		if in.Clock == nil || in.ClockChanges || n == nil || n.Clock == nil || slices.Contains(e.Restarted, in.ID) {
			continue
		}
		if changes, ok := in.Clock.Since(n.Clock); ok {
			in.Clock, in.ClockChanges = changes, true
		}
	}
}

// clockAfter returns the relation's clock after the step, given that before.
func (in *Input) clockAfter(before *eventtime.Clock) *eventtime.Clock {
	if in.ClockChanges {
		return before.With(in.Clock)
	}
	return in.Clock.Clone()
}

// count returns the number of the input's changes.
func (in *Input) count() int64 {
	rows := int64(change.CountRows(in.Rows) + change.CountRows(in.tardy))
	if in.Spool != nil {
		rows += in.Spool.Changes
	}
	return rows
}

// change returns what the input does to its node.
func (in *Input) change(n *graph.Node) change.Change {
	c := change.Change{Rows: in.Rows, Tardy: in.tardy, Spool: in.Spool, Truncates: in.Truncate}
	truncations := in.TruncateAfter
	if in.Truncate && truncations == nil {
		truncations = []int{0}
	}
	if n.HistoryIsRead() {
		c.History = inOrder(c, truncations)
	}
	if in.Truncate {
		c.Rows = in.Rows[slices.Max(truncations):]
		return c
	}
	if len(in.Behind) > 0 {
		c.Rows = slices.Clone(c.Rows)
	}
	for _, b := range in.Behind {
		punctual, behind := change.Separate(n.Object, c.Rows[b.Batch], eventtime.Verdict{Behind: b.Rows, Watermarks: b.Watermarks})
		c.Rows[b.Batch], c.Behind = punctual, append(c.Behind, behind)
	}
	return c
}

// inOrder returns a table's input in order, given the number of batches that come before each truncation.
func inOrder(c change.Change, truncations []int) (segments []change.Segment) {
	batches, done := c.InMemory(), 0
	for _, at := range truncations {
		segments = append(segments, change.Segment{Rows: batches[done:at], Ordered: true, ThenTruncates: true})
		done = at
	}
	if done < len(batches) || c.Spool != nil {
		segments = append(segments, change.Segment{Rows: batches[done:], Spool: c.Spool, Ordered: true})
	}
	return segments
}
