package feed

// A Commit is an offset in a topic of upstream transactions. Those that ended before it have been applied.
type Commit struct {
	Offset  int64  `json:"offset,omitempty"`
	TopicID string `json:"topicID,omitempty"`
}

// apply takes what a mark says of the upstream transactions, if it says anything.
func (c *Commit) apply(m Mark) {
	if m.Commit != (Commit{}) {
		*c = m.Commit
	}
}

// clone returns a copy that shares no memory with c.
func (c Commit) clone() Commit { return c }
