package pgcdc

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/jackc/pglogrepl"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// A snapshot is a transaction that sees exactly the commits before a position. Only the making of a slot gives such a pair.
type snapshot struct {
	*database
	session     *session
	position    upstream.Position
	tables      []upstream.Table
	definitions []*definition
}

func (d *database) Snapshot(ctx context.Context, tables []upstream.Table) (upstream.Snapshot, error) {
	// A table that is gone could not be locked.
	if err := d.Revise(ctx, tables); err != nil {
		return nil, err
	}
	session, err := d.connectForCopy(ctx)
	if err != nil {
		return nil, explain(err)
	}
	s := &snapshot{database: d, session: session, tables: tables}
	err = s.begin(ctx)
	if err == nil {
		err = s.lock(ctx)
	}
	if err != nil {
		s.Close()
		return nil, explain(err)
	}
	return s, nil
}

// begin takes over the snapshot of a temporary slot, which ends with its connection.
func (s *snapshot) begin(ctx context.Context) error {
	conn, found, err := s.connectForReplication(ctx)
	if err != nil {
		return err
	}
	defer hangUp(conn)
	if err := s.state.Server.check(found); err != nil {
		return err
	}
	slot, err := createSlot(ctx, conn, freshName(s.copySlotPrefix()), pglogrepl.CreateReplicationSlotOptions{Temporary: true, SnapshotAction: "EXPORT_SNAPSHOT"})
	if err != nil {
		return err
	}
	s.position = upstream.Position(slot.ConsistentPoint)
	_, err = s.session.Exec(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET TRANSACTION SNAPSHOT "+literal(slot.SnapshotName))
	return err
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// lock keeps the tables as they are defined, and makes sure that they have been so since the snapshot.
// To an older snapshot, a table that has been rewritten or truncated looks empty.
func (s *snapshot) lock(ctx context.Context) error {
	then, err := s.inspect(ctx, s.session, namesOf(s.tables)...)
	if err != nil {
		return err
	}
	changed := sql.Errorf(sql.SerializationFailure, "a table was altered just as its snapshot began")
	for i, t := range then {
		if t == nil {
			return changed
		}
		// Unlike LOCK TABLE, a query needs no more than the right to read the columns that it names.
		_, err := s.session.Exec(ctx, selectFrom(&s.tables[i], t)+" LIMIT 0")
		switch {
		case hasCode(err, sql.InsufficientPrivilege):
			return s.unreadable(t)
		case hasCode(err, sql.UndefinedTable) || hasCode(err, sql.UndefinedColumn):
			return changed
		case err != nil:
			return err
		}
	}
	if s.definitions, err = s.revise(ctx, s.tables); err != nil {
		return err
	}
	for i, now := range s.definitions {
		if !slices.EqualFunc(now.Leaves, then[i].Leaves, func(a, b leaf) bool { return a.File == b.File && a.Links == b.Links }) {
			return changed
		}
	}
	return nil
}

// isBinary reports whether a column is copied in its type's binary form, and not as text.
func isBinary(wanted upstream.Column, t *definition) bool {
	c := t.column(wanted.Name)
	if c == nil {
		return false
	}
	mapped, same := c.mapped()
	return same && mapped == wanted.Type
}

// selectFrom returns the query for a table's rows.
func selectFrom(table *upstream.Table, t *definition) string {
	var list []string
	for _, c := range table.Columns {
		switch {
		case c.Name == "":
		case isBinary(c, t):
			list = append(list, quote(c.Name))
		default:
			// As the log does, concat spells a value by its output function. A cast to text may not, and IS NULL looks inside a composite.
			list = append(list, "CASE WHEN num_nulls("+quote(c.Name)+") = 0 THEN concat("+quote(c.Name)+") END")
		}
	}
	from := " FROM ONLY "
	if t.isPartitioned() {
		from = " FROM "
	}
	return "SELECT " + strings.Join(list, ", ") + from + quoteTable(table.Name)
}

func (s *snapshot) Position() upstream.Position { return s.position }

func (s *snapshot) Copy(ctx context.Context, index int, yield func(*changelog.Batch) error) error {
	table, t := &s.tables[index], s.definitions[index]
	c := &copier{index: index, columns: table.Columns, rows: changelog.NewBatch(table.Types(), copyRows), yield: yield}
	for _, column := range table.Columns {
		c.binary = append(c.binary, isBinary(column, t))
	}
	if _, err := s.session.PgConn().CopyTo(ctx, c, "COPY ("+selectFrom(table, t)+") TO STDOUT (FORMAT binary)"); err != nil {
		return explain(err)
	}
	return c.flush()
}

func (s *snapshot) Close() { hangUp(s.session.PgConn()) }

// copyRows is the length of a copied batch, unless its rows are wide.
const copyRows = 4 * changelog.BatchRows

// A copier decodes the binary form of COPY. The server sends each row in a message of its own, and each is one Write.
type copier struct {
	index   int
	columns []upstream.Column
	binary  []bool
	yield   func(*changelog.Batch) error

	begun bool
	rows  *changelog.Batch
	bytes int
}

// copyHeader is the size of the signature, the flags and the length of an extension, of which there is none.
const copyHeader = 19

func (c *copier) Write(message []byte) (int, error) {
	r := reader{rest: message}
	if !c.begun {
		r.bytes(copyHeader)
		c.begun = true
	}
	if fields := int16(r.uint16()); fields < 0 {
		return len(message), nil
	}
	for i, v := range c.rows.Columns {
		if c.columns[i].Name == "" {
			v.AppendNull()
			continue
		}
		if len(r.rest) < 4 {
			return 0, errMalformed
		}
		size := int32(binary.BigEndian.Uint32(r.bytes(4)))
		var err error
		switch {
		case size < 0:
			v.AppendNull()
		case c.binary[i]:
			err = codec.ParseBinaryInto(v, r.bytes(int(size)))
		default:
			err = upstream.AppendText(v, r.bytes(int(size)))
		}
		if r.short {
			return 0, errMalformed
		}
		if err != nil {
			return 0, upstream.RefuseValue(c.index, c.columns[i], err)
		}
	}
	c.rows.Weights, c.bytes = append(c.rows.Weights, 1), c.bytes+len(message)
	if c.rows.Len() < copyRows && c.bytes < changelog.BatchBytes {
		return len(message), nil
	}
	return len(message), c.flush()
}

func (c *copier) flush() error {
	if c.rows.Len() == 0 {
		return nil
	}
	err := c.yield(c.rows)
	c.rows.Reset()
	c.bytes = 0
	return err
}
