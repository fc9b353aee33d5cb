package systable

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
)

// A PublicLog is a log of rejected messages as a relation of the schema weir.
//
// A view or sink reads it as an append-only relation. It gets the rows that there are
// when it is made and all later ones, and does not hear when the log lets go of a row.
type PublicLog struct {
	ID      catalog.ID
	Name    string
	Columns []catalog.Column
	// Table holds the rows.
	Table *catalog.Object
	// present returns the public form of a row of Table, and the relation whose data it holds. Both are nil if it has none.
	present func(c *catalog.Catalog, row []sql.Value) ([]sql.Value, *catalog.Object)
}

// PublicLogs lists weir.dead_letters and weir.late_rows.
var PublicLogs = []*PublicLog{
	{15003, "dead_letters", []catalog.Column{
		column("source", sql.Text), column("partition", sql.Int4), column("position", sql.Int8), column("payload", sql.Text),
		column("error", sql.Text), column("at", sql.Timestamptz), column("payload_bytes", sql.Bytea), column("id", sql.Int8),
	}, DeadLetters, presentDeadLetter},
	{15010, "late_rows", []catalog.Column{
		column("source", sql.Text), column("event_time", sql.Timestamptz), column("watermark", sql.Timestamptz),
		column("data", sql.JSONB), column("at", sql.Timestamptz), column("id", sql.Int8), column("view", sql.Text), column("diff", sql.Int8),
	}, LateRows, presentLateRow},
}

func (l *PublicLog) object() *catalog.Object {
	return &catalog.Object{ID: l.ID, Kind: catalog.System, Schema: catalog.WeirSchema, Name: l.Name, Columns: l.Columns, AppendOnly: true}
}

func presentDeadLetter(c *catalog.Catalog, row []sql.Value) ([]sql.Value, *catalog.Object) {
	source := c.Get(catalog.ID(row[0].Word))
	if source == nil {
		return nil, nil
	}
	at, partition, position, payload, cause := row[LogTimeColumn], row[3], row[4], row[5], row[6]
	return []sql.Value{sql.TextValue(source.Name), partition, position, readable(payload), cause, at, payload, row[0]}, source
}

// readable returns bytes as text, with U+FFFD for what text cannot hold.
func readable(v sql.Value) sql.Value {
	const replacement = "\uFFFD"
	v.Bytes = bytes.ReplaceAll(bytes.ToValidUTF8(v.Bytes, []byte(replacement)), []byte{0}, []byte(replacement))
	return v
}

func presentLateRow(c *catalog.Catalog, row []sql.Value) ([]sql.Value, *catalog.Object) {
	owner := c.Get(catalog.ID(row[0].Word))
	if owner == nil {
		return nil, nil
	}
	// A row of format 1 belongs to its source, and was left out of every view.
	source, input, view, diff := owner, owner, sql.Null, sql.WordValue(1)
	if !row[LateSourceColumn].Null {
		source, input = c.Get(catalog.ID(row[LateSourceColumn].Word)), c.Get(catalog.ID(row[LateInputColumn].Word))
		view, diff = sql.TextValue(owner.Name), row[LateDiffColumn]
	}
	if source == nil {
		return nil, nil
	}
	return []sql.Value{
		sql.TextValue(source.Name), row[LateTimeColumn], row[LateWatermarkColumn], row[LateDataColumn], row[LogTimeColumn],
		sql.WordValue(int64(source.ID)), view, diff,
	}, input
}

// Each visits the public form of those of a batch's new rows that a role may read.
func (l *PublicLog) Each(c *catalog.Catalog, role string, b *changelog.Batch, visit func(row ...sql.Value)) {
	for i, weight := range b.Weights {
		if weight < 0 {
			continue
		}
		if row, about := l.present(c, b.Row(i)); MayRead(c, role, about) {
			visit(row...)
		}
	}
}

// MayRead reports whether a role may read an object, which may be nil, and so what the schema weir says of it.
func MayRead(c *catalog.Catalog, role string, o *catalog.Object) bool {
	if o == nil {
		return false
	}
	schema := c.Schemas[o.Schema]
	allowed := c.Allows(role, o.Access, catalog.Select) && (schema == nil || c.Allows(role, schema.Access, catalog.Usage))
	// A view's errors and late rows quote its inputs.
	return allowed && (o.Kind != catalog.MaterializedView || c.IsSuperuser(role) || ownersMayRead(c, o, map[catalog.ID]bool{}))
}

// ownersMayRead reports whether a view's owner may still read its inputs, and so for each view among those.
func ownersMayRead(c *catalog.Catalog, view *catalog.Object, checked map[catalog.ID]bool) bool {
	checked[view.ID] = true
	return !slices.ContainsFunc(view.Depends, func(id catalog.ID) bool {
		input := c.Get(id)
		if input == nil || input.Kind == catalog.Index {
			return false
		}
		if input.Kind == catalog.Function {
			// The body is read with the rights of the view's owner.
			called := &catalog.Object{ID: id, Access: view.Access, Depends: input.Routine.Reads}
			return !c.Allows(view.Owner, input.Access, catalog.Execute) || !ownersMayRead(c, called, checked)
		}
		return !c.Allows(view.Owner, input.Access, catalog.Select) || !checked[id] && !ownersMayRead(c, input, checked)
	})
}

// WithLogs returns what finds an object of a catalog, or a public log, by its id.
func WithLogs(c *catalog.Catalog) func(catalog.ID) *catalog.Object {
	return func(id catalog.ID) *catalog.Object {
		for _, l := range PublicLogs {
			if l.ID == id {
				return l.object()
			}
		}
		return c.Get(id)
	}
}

// ReadLogs points the reads of a plan that name a public log at the table that holds its rows.
func ReadLogs(reads map[catalog.ID][]int) map[catalog.ID][]int {
	for _, l := range PublicLogs {
		if _, read := reads[l.ID]; read {
			delete(reads, l.ID)
			reads[l.Table.ID] = l.Table.Visible()
		}
	}
	return reads
}

// PresentLogs turns a step's inputs from the logs' tables into those that a plan reads, with the rights of a role.
func PresentLogs(c *catalog.Catalog, role string, inputs map[catalog.ID]incremental.Input) {
	for _, l := range PublicLogs {
		stored, read := inputs[l.Table.ID]
		if !read {
			continue
		}
		present := func(batches []*changelog.Batch) (public []*changelog.Batch) {
			for _, b := range batches {
				rows := changelog.NewBatch(l.object().Types(), b.Len())
				l.Each(c, role, b, func(row ...sql.Value) { rows.AppendValues(1, row...) })
				public = append(public, rows)
			}
			return public
		}
		inputs[l.ID] = incremental.Input{Batches: present(stored.Batches), More: change.Mapped(stored.More, present)}
	}
}
