package feed

import "maps"

// A Commit says how far a table has followed its upstream database. It is stored as JSON.
type Commit struct {
	// Offset is in the topic of transactions. Those that ended before it have been applied.
	Offset  int64  `json:"offset,omitempty"`
	TopicID string `json:"topicID,omitempty"`
	// Time is the latest commit time among those transactions, in milliseconds.
	Time int64 `json:"time,omitempty"`
	// Unproven is the offset after the last END that was applied without a count to prove it whole.
	Unproven int64 `json:"unproven,omitempty"`

	// Tracked says that the fields below are kept. A position of format 1 does not have them.
	Tracked bool `json:"tracked,omitempty"`
	// TrackedFrom is what Offset was when they began to be kept.
	TrackedFrom int64 `json:"trackedFrom,omitempty"`
	// Inherited says that the table had events by then, whose origin is not known.
	Inherited bool `json:"inherited,omitempty"`
	// Stale says that a new snapshot could not replace the rows, so that some may have been deleted upstream.
	Stale bool `json:"stale,omitempty"`
	// Skipped says that Debezium went on past an unfinished transaction, and that no snapshot has made up for that.
	Skipped bool `json:"skipped,omitempty"`
	// Loaded says that the table has had the end of a snapshot, or a change from the log.
	Loaded bool `json:"loaded,omitempty"`
	// Origin stands for the connector and upstream table of the first event. Merged says that another's have come too.
	Origin uint32 `json:"origin,omitempty"`
	Merged bool   `json:"merged,omitempty"`
	// Cleared is the place of the last truncate. What lies before it is obsolete.
	Cleared Place `json:"cleared,omitzero"`
	// Newest is the latest place that the table reflects.
	Newest Place `json:"newest,omitzero"`
	// Partitions has what each partition has given. In a Mark it has only the mark's partition.
	Partitions map[int32]Applied `json:"partitions,omitempty"`
}

// Applied describes the latest of the events that a table has taken from one partition.
type Applied struct {
	// Newest is the latest place of any event.
	Newest Place `json:"newest,omitzero"`
	// End is the offset after the END of the latest transaction, and Position that of its last event.
	End      int64     `json:"end,omitempty"`
	Position [4]uint64 `json:"position,omitzero"`
}

// apply takes what a mark says of the upstream database, if it says anything.
func (c *Commit) apply(m Mark) {
	if !m.Commit.Tracked && m.Commit.Offset == 0 && m.Commit.TopicID == "" {
		// The partition has moved, and what is known of it may be out of date.
		delete(c.Partitions, m.Partition)
		return
	}
	partitions := c.Partitions
	if partitions == nil && len(m.Commit.Partitions) > 0 {
		partitions = map[int32]Applied{}
	}
	maps.Copy(partitions, m.Commit.Partitions)
	*c = m.Commit
	c.Partitions = partitions
}

// clone returns a copy that shares no memory with c.
func (c Commit) clone() Commit {
	c.Partitions = maps.Clone(c.Partitions)
	return c
}
