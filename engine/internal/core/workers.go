package core

// Workers returns the most goroutines that one step or one query computes on.
func (c *Core) Workers() int { return c.loop.Options.Workers }
