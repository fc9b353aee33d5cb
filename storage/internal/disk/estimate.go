package disk

import "slices"

// Size estimates the bytes that table files spend on the cursor's keys in [lo, hi). A nil hi is no bound.
func (c *Cursor) Size(lo, hi []byte) (int64, error) {
	span := Span{slices.Concat(c.prefix, lo), slices.Concat(c.prefix, hi)}
	if hi == nil {
		span.Hi = PrefixEnd(nil, c.prefix)
	}
	return c.view.janitor.db.Size(span)
}
