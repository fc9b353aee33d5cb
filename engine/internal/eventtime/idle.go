package eventtime

// Activity says when a relation has had rows, by the wall clock.
//
// Silence alone does not make a partition idle. If every producer stops, the
// slow partitions' next rows are no later than they were before. So a partition,
// or a whole relation, lets go of a watermark only if another has gone on without it.
type Activity struct {
	// Heard is when the last row came, or zero.
	Heard int64 `json:"heard,omitempty"`
	// Woke gives, for each idle timeout in use, when the first row came after the last silence of that length.
	Woke map[int64]int64 `json:"woke,omitempty"`
}

// Outlasts reports whether a peer that was last heard at the given time has been idle for timeout beside a.
// The peer has said nothing since a woke, or a has gone on for half of the timeout without it.
func (a Activity) Outlasts(heard, timeout, now int64) bool {
	woke := a.Woke[timeout]
	return a.Heard > 0 && now-max(heard, woke) >= timeout && (heard < woke || a.Heard-heard > timeout/2)
}

// Quiet reports whether no row has come for timeout, counting from since at the earliest.
func (a Activity) Quiet(since, timeout, now int64) bool {
	return now-max(a.Heard, since) >= timeout
}

// Timeouts gives a relation's own idle timeout, and those of all whose watermarks may meet its own.
type Timeouts struct {
	Own int64
	All []int64
}

// Hear notes that a partition has rows. If all were quiet, the others' timeouts start again.
// backlog says that the rows were waiting when the reading began, so that the silence was the reader's own.
func (c *Clock) Hear(number int32, timeouts Timeouts, now int64, backlog bool) {
	wakes := func(timeout int64) bool { return c.Heard == 0 || !backlog && c.Quiet(0, timeout, now) }
	if c.Woke == nil {
		c.Woke = map[int64]int64{}
	}
	for _, timeout := range timeouts.All {
		if wakes(timeout) {
			c.Woke[timeout] = now
		}
	}
	if wakes(timeouts.Own) {
		c.Woke[timeouts.Own] = now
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
