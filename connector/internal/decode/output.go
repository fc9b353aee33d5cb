package decode

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/feed"
)

// A DeadLetter is a message that could not be decoded.
type DeadLetter struct {
	Offset int64 `json:"offset"`
	// Payload is the message, cut at MaxPayload bytes. It need not be UTF-8.
	Payload []byte `json:"payload"`
	Error   string `json:"error"`
}

// MaxPayload bounds the bytes of a message that a dead letter keeps.
const MaxPayload = 64 << 10

// ReportedLetter returns the dead letter of a message that another program could not decode.
func ReportedLetter(offset int64, message []byte, cause string) DeadLetter {
	cause = strings.ReplaceAll(cause[:min(len(cause), maxErrorBytes)], "\x00", `\0`)
	return DeadLetter{Offset: offset, Payload: message[:min(len(message), MaxPayload)], Error: strings.ToValidUTF8(cause, "\ufffd")}
}

// Output is what a block of messages decodes to.
type Output struct {
	// Rows has every column of the relation and weights of one. It is never nil.
	// Columns that are not in use may be nil; those of processing time and row ids always are.
	Rows *changelog.Batch
	// Offsets holds the offset of each row's message.
	Offsets []int64
	// Timestamps holds each row's Kafka timestamp in microseconds. It is empty for files.
	Timestamps []int64
	// Commands has an entry per row in a changing format, and is empty in FORMAT PLAIN.
	Commands []feed.Command
	// Unchanged lists, in row order, the cells of upserts that depend on the stored row.
	Unchanged []feed.Cell
	// Links has the entries of the rows that need one, in row order.
	Links       []Link
	DeadLetters []DeadLetter
	// Events has an entry per message of Debezium's or Canal's from Kafka.
	Events []Event
	// WALPlaces has an entry per message that is a change of PostgreSQL's, in order.
	WALPlaces []WALPlace
}

// Size returns the bytes that the output occupies.
func (o *Output) Size() int {
	size := o.Rows.Size() + 8*(len(o.Offsets)+len(o.Timestamps)) + 16*len(o.Unchanged) + 64*len(o.Links) + len(o.Commands) + 136*len(o.Events) + 40*len(o.WALPlaces)
	for _, d := range o.DeadLetters {
		size += len(d.Payload) + len(d.Error)
	}
	return size
}

// Select returns a copy of the given rows, which are in order. It shares o's dead letters and events.
func (o *Output) Select(rows []int32) Output {
	s := Output{
		Rows: o.Rows.Select(rows), Offsets: pick(o.Offsets, rows), Timestamps: pick(o.Timestamps, rows), Commands: pick(o.Commands, rows),
		DeadLetters: o.DeadLetters, Events: o.Events,
	}
	for _, cell := range o.Unchanged {
		if row, kept := slices.BinarySearch(rows, cell.Row); kept {
			cell.Row = int32(row)
			s.Unchanged = append(s.Unchanged, cell)
		}
	}
	s.WALPlaces = placesAt(o.WALPlaces, s.Offsets)
	for _, link := range o.Links {
		if row, kept := slices.BinarySearch(rows, link.Row); kept {
			link.Row = int32(row)
			s.Links = append(s.Links, link)
		}
	}
	return s
}

// Before returns what came of the messages before the first dead letter's.
func (o *Output) Before(first DeadLetter) Output {
	var rows []int32
	for row := 0; row < len(o.Offsets) && o.Offsets[row] < first.Offset; row++ {
		rows = append(rows, int32(row))
	}
	s := o.Select(rows)
	s.DeadLetters, s.Events = nil, slices.DeleteFunc(s.Events, func(e Event) bool { return e.Offset >= first.Offset })
	return s
}

func pick[T any](values []T, rows []int32) []T {
	if len(values) == 0 {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}
