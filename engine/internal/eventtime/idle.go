package eventtime

// Activity says when a relation has had rows, by the wall clock.
//
// Silence alone does not make a partition idle. If every producer stops, the
// slow partitions' next rows are no later than they were before. So a partition,
// or a whole relation, lets go of a watermark only if another has gone on without it.
type Activity struct {
	// Heard is when the last row came, or zero.
	Heard int64 `json:"heard,omitempty"`
	// Woke is when the first row came after the last time that all were quiet.
	Woke int64 `json:"woke,omitempty"`
}

// Outlasts reports whether a peer that was last heard at the given time has been idle for timeout beside a.
// The peer has said nothing since a woke, or a has gone on for half of the timeout without it.
func (a Activity) Outlasts(heard, timeout, now int64) bool {
	return now-max(heard, a.Woke) >= timeout && a.Heard > 0 && (heard < a.Woke || a.Heard-heard > timeout/2)
}

// Quiet reports whether no row has come for timeout, counting from since at the earliest.
func (a Activity) Quiet(since, timeout, now int64) bool {
	return now-max(a.Heard, since) >= timeout
}

// Hear notes that a partition has rows. If all were quiet, the others' timeouts start again.
// backlog says that the rows were waiting when the reading began, so that the silence was the reader's own.
func (c *Clock) Hear(number int32, timeout, now int64, backlog bool) {
	if c.Heard == 0 || !backlog && c.Quiet(0, timeout, now) {
		c.Woke = now
		for _, p := range c.Partitions {
			p.Idle = false
		}
	}
	c.Partition(number).Heard, c.Heard = now, now
}

// MarkIdle makes a partition that has no message waiting idle, if the others have outlasted it. It reports whether it did.
func (c *Clock) MarkIdle(number int32, timeout, now int64) bool {
	p := c.Partition(number)
	if p.Idle || !c.Outlasts(p.Heard, timeout, now) {
		return false
	}
	p.Idle = true
	return true
}
