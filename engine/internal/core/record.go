package core

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/eventtime"
)

// A record is all that a step's results depend on, beside the state before it.
// Replay needs nothing else: no broker, file or clock.
type record struct {
	Epoch     changelog.Epoch `json:"-"` // the journal keeps it
	Now       int64           `json:"now"`
	LastRowID int64           `json:"lastRowID"`
	// Flush makes EMIT EVERY let go of what it holds.
	Flush  bool     `json:"flush,omitempty"`
	Inputs []*input `json:"inputs,omitempty"`
	// Raises let views go on without inputs that are idle.
	Raises []raise `json:"raises,omitempty"`
	// also, unless nil, adds changes to a step that skips the journal.
	also func() error
}

// An input is one relation's part of a record.
type input struct {
	ID catalog.ID `json:"id"`
	// Marks move the position of the relation's connector.
	Marks []connector.Mark `json:"marks,omitempty"`
	// Clock, unless nil, is the relation's event time after the step.
	Clock *eventtime.Clock `json:"clock,omitempty"`
	// Truncate retracts every row that the relation has before the step.
	Truncate bool `json:"truncate,omitempty"`
	// TruncateAfter, unless nil, gives the number of batches that come before each truncation.
	TruncateAfter []int `json:"truncateAfter,omitempty"`
	// Behind names the rows that came behind the watermark.
	Behind []behindRows `json:"behind,omitempty"`
	// Batches and Tardy count the batches that follow the header for this input.
	Batches int `json:"batches,omitempty"`
	Tardy   int `json:"tardy,omitempty"`
	// tardy is where a record of format 1 has the rows that came behind the watermark.
	batches, tardy []*changelog.Batch
}

// input returns a relation's part of r, adding it if there is none.
func (r *record) input(id catalog.ID) *input {
	for _, in := range r.Inputs {
		if in.ID == id {
			return in
		}
	}
	r.Inputs = append(r.Inputs, &input{ID: id})
	return r.Inputs[len(r.Inputs)-1]
}

// add gives a relation more changes.
func (r *record) add(id catalog.ID, b *changelog.Batch) {
	if b.Len() > 0 {
		in := r.input(id)
		in.batches, in.Batches = append(in.batches, b), in.Batches+1
	}
}

// all returns the input's batches, the tardy ones last.
func (in *input) all() []*changelog.Batch {
	if len(in.tardy) == 0 {
		return in.batches
	}
	return slices.Concat(in.batches, in.tardy)
}

// appendTo appends the stored form: the length of a JSON header, the header, and the batches.
func (r *record) appendTo(dst []byte) []byte {
	header, err := json.Marshal(r)
	if err != nil {
		panic(fmt.Sprintf("encode the record of epoch %d: %v", r.Epoch, err))
	}
	dst = append(binary.AppendUvarint(dst, uint64(len(header))), header...)
	for _, in := range r.Inputs {
		for _, b := range in.all() {
			dst = changelog.AppendBatch(dst, b)
		}
	}
	return dst
}

// decodeRecord reads what appendTo wrote. The journal has verified the bytes.
func decodeRecord(epoch changelog.Epoch, data []byte) (*record, error) {
	length, skip := binary.Uvarint(data)
	header, data := data[skip:skip+int(length)], data[skip+int(length):]
	r := &record{Epoch: epoch}
	err := json.Unmarshal(header, r)
	for _, in := range r.Inputs {
		all := make([]*changelog.Batch, in.Batches+in.Tardy)
		for i := 0; i < len(all) && err == nil; i++ {
			all[i], data, err = changelog.DecodeBatch(data)
		}
		in.batches, in.tardy = all[:in.Batches], all[in.Batches:]
	}
	return r, err
}
