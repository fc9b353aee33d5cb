package kafka

import "slices"

// maxEpochs bounds the leader epochs that a History keeps. A broker loses the end of a log, so the newest are the ones that count.
const maxEpochs = 8

// A History identifies the records of a Kafka partition that have been read, so that a log which has lost
// them is not taken for theirs. Copies share memory, which is never changed.
type History struct {
	// Epochs holds the leader epochs of the latest records, oldest first (KIP-320). It is empty if they are not known.
	Epochs []LeaderEpoch `json:"epochs,omitempty"`
	// Last tells logs apart where epochs do not, as after a whole cluster was restored from a copy.
	Last Fingerprint `json:"last,omitzero"`
	// Diverged, unless nil, is the offset from which the log was found to have lost records. The loss has not been accepted.
	Diverged *int64 `json:"diverged,omitempty"`
	// Rewinds counts the losses that were accepted. Each moved the position back.
	Rewinds int `json:"rewinds,omitempty"`
}

// A LeaderEpoch is the term of one leader, and the offset from which its records were read.
type LeaderEpoch struct {
	Number int32 `json:"number"`
	Start  int64 `json:"start"`
}

// A Fingerprint identifies one record. The zero value stands for none.
type Fingerprint struct {
	// End is the offset after the record.
	End int64 `json:"end"`
	// Sum is a checksum of the record's timestamp, key and value.
	Sum uint32 `json:"sum"`
	// Newest is the greatest timestamp that was read up to the record, in milliseconds.
	Newest int64 `json:"newest"`
}

// Before returns the history of the records before an offset.
func (h History) Before(offset int64) History {
	n := len(h.Epochs)
	for n > 0 && h.Epochs[n-1].Start >= offset {
		n--
	}
	h.Epochs = h.Epochs[max(0, n-maxEpochs):n]
	if h.Last.End > offset {
		h.Last = Fingerprint{}
	}
	if h.Diverged != nil && *h.Diverged >= offset {
		h.Diverged = nil
	}
	return h
}

// Epoch returns the leader epoch of the last record, or -1 if it is not known.
func (h History) Epoch() int32 {
	if len(h.Epochs) == 0 {
		return -1
	}
	return h.Epochs[len(h.Epochs)-1].Number
}

// Extend notes that the records from an offset on are of a leader epoch, which is -1 if it is not known.
func (h *History) Extend(epoch int32, offset int64) {
	switch last := h.Epoch(); {
	case epoch > last:
		h.Epochs = append(slices.Clip(h.Epochs), LeaderEpoch{Number: epoch, Start: offset})
	case epoch < last:
		h.Epochs = nil
	}
}

// Shared returns the offset from which the records cannot be those of a log that
// has no epoch between the given one and the history's last, and in which that one ends at end.
func (h History) Shared(epoch int32, end int64) int64 {
	for _, e := range h.Epochs {
		if e.Number > epoch {
			return min(end, e.Start)
		}
	}
	return end
}
