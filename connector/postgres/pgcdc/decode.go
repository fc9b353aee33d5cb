package pgcdc

import (
	"context"

	"github.com/jackc/pglogrepl"

	"github.com/weirdb/weir/connector/upstream"
)

// A decoder turns the messages of version 1 of pgoutput's protocol into chunks. That version sends a transaction only once it has committed.
type decoder struct {
	*upstream.Builder
	database *database
	tables   []upstream.Table
	// relations has the tables by their upstream ids.
	relations map[uint32][]*relation

	// position is after the last transaction that has been decoded, or that had nothing to send.
	position pglogrepl.LSN
	witness  witness
	// replay is nil once the log has reached the position that the stream was opened at. Until then its changes are passed over.
	replay *replay
	// partitioned, unless nil, has the relations of a partitioned table that has just been announced. The partition that has changed comes next.
	partitioned   []*relation
	inTransaction bool
	// commit is where the present transaction's commit begins, and id is the transaction's.
	commit pglogrepl.LSN
	id     uint32
	// suspects has the ids of the transactions that may have run DDL, and have not been checked.
	suspects []uint32
	// old and new are the tuples of the present change.
	old, new tuple
}

func newDecoder(db *database, tables []upstream.Table, from upstream.Position, replay *replay) (*decoder, error) {
	d := &decoder{
		Builder: upstream.NewBuilder(tables), database: db, tables: tables, relations: map[uint32][]*relation{},
		position: lsnOf(from), witness: witnessOf(from), replay: replay,
	}
	for i := range tables {
		t, err := definitionOf(&tables[i])
		if err != nil {
			return nil, err
		}
		d.relations[t.OID] = append(d.relations[t.OID], &relation{index: i, table: &tables[i], definition: t})
	}
	return d, nil
}

// take decodes a keepalive or a message of the log.
func (d *decoder) take(ctx context.Context, data []byte) (err error) {
	r := &reader{rest: data}
	switch r.byte() {
	case pglogrepl.PrimaryKeepaliveMessageByteID:
		if decoded := pglogrepl.LSN(r.uint64()); !d.inTransaction {
			d.position = max(d.position, decoded)
			err = d.reach(decoded)
		}
	case pglogrepl.XLogDataByteID:
		r.bytes(3 * 8) // Two positions and a time.
		err = d.takeMessage(ctx, r)
	}
	if r.short {
		return errMalformed
	}
	return err
}

// reach follows a message which shows that all transactions before an LSN have been sent.
func (d *decoder) reach(lsn pglogrepl.LSN) error {
	replay := d.replay
	if replay == nil || lsn < replay.until {
		return nil
	}
	d.replay = nil
	return replay.verdict()
}

func (d *decoder) takeMessage(ctx context.Context, r *reader) error {
	whole := r.rest
	switch kind := pglogrepl.MessageType(r.byte()); kind {
	case pglogrepl.MessageTypeBegin:
		return d.takeBegin(r)
	case pglogrepl.MessageTypeCommit:
		return d.takeCommit(r)
	case pglogrepl.MessageTypeInsert, pglogrepl.MessageTypeUpdate, pglogrepl.MessageTypeDelete:
		return d.takeChange(ctx, kind, r, len(whole))
	case pglogrepl.MessageTypeRelation, pglogrepl.MessageTypeTruncate:
		message, err := pglogrepl.Parse(whole)
		if err != nil {
			return errMalformed
		}
		if announced, ok := message.(*pglogrepl.RelationMessage); ok {
			d.takeRelation(announced)
		} else {
			d.takeTruncate(message.(*pglogrepl.TruncateMessage))
		}
	}
	return nil
}

func (d *decoder) takeBegin(r *reader) error {
	begun := witness{commit: pglogrepl.LSN(r.uint64()), time: r.uint64()}
	d.inTransaction, d.commit, d.id = true, begun.commit, r.uint32()
	if err := d.reach(d.commit); err != nil {
		return err
	}
	if d.replay != nil {
		d.replay.found = begun
		return nil
	}
	d.witness = begun
	d.Begin(func() upstream.Position { return positionOf(d.commit) })
	return nil
}

func (d *decoder) takeCommit(r *reader) error {
	r.bytes(1 + 8) // The flags, and where the commit begins.
	end := pglogrepl.LSN(r.uint64())
	d.inTransaction, d.position = false, max(d.position, end)
	if d.replay == nil && mayHaveAltered(d.commit, end) {
		d.suspects = append(d.suspects, d.id)
	}
	return d.reach(end)
}

func (d *decoder) takeRelation(m *pglogrepl.RelationMessage) {
	for _, root := range d.partitioned {
		root.partition = m.RelationID
	}
	d.partitioned = nil
	for _, rel := range d.relations[m.RelationID] {
		rel.announced, rel.partition, rel.fields = m, 0, nil
		if rel.definition.isPartitioned() {
			d.partitioned = append(d.partitioned, rel)
		}
	}
}

func (d *decoder) takeTruncate(m *pglogrepl.TruncateMessage) {
	d.partitioned = nil
	for _, id := range m.RelationIDs {
		for _, rel := range d.relations[id] {
			rel.partition = 0 // What was announced after it is another of the tables.
			if d.replay == nil && !rel.skips(d.commit) {
				d.Truncate(rel.index)
			}
		}
	}
}
