package engine

// CatalogVersion returns the number that cached plans are checked against.
func (e *Engine) CatalogVersion() uint64 {
	c, err := e.catalog()
	if err != nil {
		panic(err)
	}
	return c.Version
}
