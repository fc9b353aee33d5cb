package connector

import (
	"errors"
	"io"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/envelope/debezium"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/formats"
	"github.com/weirdb/weir/connector/internal/upstream"
	"github.com/weirdb/weir/sql"
)

// firstLookBack is how many messages of a partition are read again at first. It grows until it is enough.
const firstLookBack = 256

// startReread starts to read again the rows that have overtaken a truncate, if one waits for them.
func (m *member) startReread() {
	if offset, partition, found := m.table.Unordered(); found {
		m.failed = sql.Errorf(sql.DataException, "the truncate at offset %d of partition %d cannot be ordered against the other partitions", offset, partition).
			WithHint(`Neither a position in "source", "ts_ms" nor its record's timestamp tells it from their rows. Keep those members, or give the topic one partition.`)
	}
	request := m.table.Reread
	if request == nil || request == m.reread {
		return
	}
	m.reread = request
	topicID := m.position.Log
	go func() {
		survivors, err := m.readSurvivors(request, topicID)
		m.group.owner.mu.Lock()
		switch {
		case request != m.reread:
		case err != nil:
			m.failed = feed.AsSQL(err, sql.IOError)
		default:
			m.survivors, request.Done = survivors, true
		}
		m.group.owner.mu.Unlock()
		m.reader.announce()
	}()
}

// readSurvivors returns the rows from after a truncate that have been applied before it.
func (m *member) readSurvivors(request *upstream.Reread, topicID string) (survivors []*Chunk, err error) {
	for _, p := range request.Partitions {
		for back, enough := int64(firstLookBack), false; !enough; back *= 4 {
			from := max(p.Until-back, m.obj.Connector.Start[p.Number])
			chunks, err := m.readRange(topicID, p.Number, from, p.Until)
			if err != nil {
				return nil, err
			}
			var events []*decode.Event
			for _, c := range chunks {
				for i := range c.Events {
					events = append(events, &c.Events[i])
				}
			}
			var survives []bool
			survives, enough = request.Survivors(p, events)
			if enough = enough || from > p.Until-back; enough {
				survivors = append(survivors, selectEvents(chunks, survives)...)
			}
		}
	}
	return survivors, nil
}

// readRange decodes what a partition still has between two offsets.
func (m *member) readRange(topicID string, partition int32, from, until int64) (chunks []*Chunk, err error) {
	r, err := Open(WithoutTransactions(m.obj), ReadOptions{
		From:     Position{Offsets: map[int32]int64{partition: min(from, until)}, Log: topicID},
		Until:    &Position{Offsets: map[int32]int64{partition: until}, Log: topicID},
		SkipLost: true, Files: m.options.Files, Decoders: 1,
	})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	for size := int64(0); size <= m.limit; {
		c, err := r.Next(m.ctx)
		if errors.Is(err, io.EOF) {
			return chunks, nil
		}
		if err != nil {
			return nil, err
		}
		chunks, size = append(chunks, c), size+int64(c.size)
	}
	return nil, m.tooLarge("what has overtaken a truncate")
}

// WithoutTransactions returns a copy of a relation whose messages are read as they are.
func WithoutTransactions(obj *catalog.Object) *catalog.Object {
	plain, c := *obj, *obj.Connector
	c.Options, c.EncodeOptions = formats.Options(&c), nil
	delete(c.Options, debezium.OptionTransactions)
	plain.Connector = &c
	return &plain
}

// selectEvents returns the rows of the chosen events. chosen has an entry for each event of the chunks.
func selectEvents(chunks []*Chunk, chosen []bool) (selected []*Chunk) {
	for _, c := range chunks {
		var rows []int32
		row := 0
		for i, e := range c.Events {
			for ; row < len(c.Offsets) && c.Offsets[row] == e.Offset; row++ {
				if chosen[i] {
					rows = append(rows, int32(row))
				}
			}
		}
		chosen = chosen[len(c.Events):]
		if len(rows) > 0 {
			selected = append(selected, selectRows(c, rows))
		}
	}
	return selected
}
