// Package progress defines the record that a sink keeps at its other end, and commits together with its output.
package progress

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/weirdb/weir/changelog"
)

// A Record says who last wrote to the other end, and how far they got.
type Record struct {
	// Session names the run of a server that wrote the record. Format 1 had none.
	Session string `json:"session"`
	// Term counts the times that a writer has claimed the other end.
	Term uint64 `json:"term"`
	// Epoch is the last of the session's epochs that is delivered whole, and Part what is of the next.
	Epoch changelog.Epoch `json:"epoch"`
	Part  Part            `json:"part,omitzero"`
	// Commit rises with each commit that has output, and Records counts that output. Unlike
	// epochs, they mean the same to every copy of a data folder.
	Commit  uint64 `json:"commit"`
	Records int64  `json:"records"`
	// Unsettled says that there is output which Epoch does not account for, so that it must be read back.
	Unsettled bool `json:"unsettled,omitempty"`
	// Uncounted says that Commit and Records are not known until then.
	Uncounted bool `json:"uncounted,omitempty"`
	// Extent is set by a topic's producer, as it commits the record.
	Extent Extent `json:"extent,omitzero"`
}

// An Extent says how long a topic was. Its partitions are replicated apart from the record's, and so can lose a commit alone.
type Extent struct {
	TopicID string          `json:"topicID,omitempty"`
	Ends    map[int32]int64 `json:"ends,omitempty"`
}

// A Part is the start of an epoch that takes several transactions.
type Part struct {
	Epoch changelog.Epoch `json:"epoch"`
	// Changes counts those delivered, in the order that they have when the epoch is divided into Shares.
	Changes int64 `json:"changes"`
	Shares  int   `json:"shares"`
}

// ErrInterrupted says that a writer has lost its hold on the other end. Opening another tells why.
var ErrInterrupted = errors.New("the sink's transaction timed out, or another writer interrupted it")

// ErrTruncated says that a record was given an offset which an earlier commit had used.
var ErrTruncated = errors.New("the topic has lost records that it had acknowledged")

// Parse returns the record that Encode or format 1 wrote, or nil if the text is neither.
func Parse(text []byte) *Record {
	if epoch, err := strconv.ParseUint(string(bytes.TrimSpace(text)), 10, 64); err == nil {
		return &Record{Epoch: changelog.Epoch(epoch), Commit: epoch}
	}
	r := new(Record)
	if err := json.Unmarshal(text, r); err != nil || r.Session == "" {
		return nil
	}
	return r
}

// Encode returns the record's stored form.
func (r Record) Encode() []byte {
	text, _ := json.Marshal(r) // Strings and numbers cannot fail.
	return text
}

// A Receipt is a place in the output, as a sink remembers it in its data folder.
type Receipt struct {
	// Commit and Records are as in the Record of that time.
	Commit  uint64 `json:"commit,omitempty"`
	Records int64  `json:"records,omitempty"`
	// Offsets holds, for a topic, offsets that all later output is at or after. It is replaced, never changed.
	Offsets map[int32]int64 `json:"offsets,omitempty"`
	// Transaction is, for a table, the id of a transaction that all later output comes after.
	Transaction uint64 `json:"transaction,omitempty"`
}
