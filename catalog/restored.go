package catalog

// MarkRestored marks all that would change something outside the data folder: the
// objects for which changesOutside says so, and Flink jobs. It forgets the Leftovers, which
// are for the server that was backed up to remove.
func (c *Catalog) MarkRestored(changesOutside func(*Object) bool) {
	c.Leftovers = nil
	for _, o := range c.All() {
		if changesOutside(o) {
			marked := o.Clone()
			marked.Restored = true
			c.Put(marked)
		}
	}
	for name := range c.Jobs {
		c.markJob(name, true)
	}
}

// TakeOver clears the mark of a restore from an object, and from its job if it has one.
func (c *Catalog) TakeOver(id ID) {
	o := c.Get(id)
	if o.Restored {
		o = o.Clone()
		o.Restored = false
		c.Put(o)
	}
	c.markJob(o.Job, false)
}

// TakeOverAll clears every mark of a restore, also from the jobs that have no view.
func (c *Catalog) TakeOverAll() {
	for _, o := range c.All() {
		c.TakeOver(o.ID)
	}
	for name := range c.Jobs {
		c.markJob(name, false)
	}
}

func (c *Catalog) markJob(name string, restored bool) {
	if job := c.Jobs[name]; job != nil && job.Restored != restored {
		marked := *job
		marked.Restored = restored
		c.PutJob(&marked)
	}
}
