package function

import (
	"slices"

	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/meter"
)

// Run counts a kernel's work as if it were linear in the size of its arguments
// and its result. A kernel that can take longer reports to c.Meter by itself,
// or is marked costly. One whose result can be much larger than its arguments
// calls c.reserve or c.fits before it takes the memory.

// rowWork is the work of a row whose values are all words.
const rowWork = 8

// Run computes c.Rows of c.Out. It may be stopped by c.Meter.
func (s *Signature) Run(c *Call) {
	work := c.workPerRow()
	if s.kernel.costly {
		work += meter.Interval
	}
	if work*len(c.Rows) <= meter.Interval {
		c.Meter.Work(work * len(c.Rows))
		s.kernel.run(c)
		return
	}
	all := c.Rows
	for rows := range slices.Chunk(all, max(meter.Interval/work, 1)) {
		c.Meter.Work(work * len(rows))
		c.Rows = rows
		s.kernel.run(c)
		c.Repeated = true
	}
	c.Rows = all
}

// workPerRow estimates the work of one row, from the mean size of the first argument and of the largest other one.
func (c *Call) workPerRow() int {
	if len(c.Args) == 0 {
		return rowWork
	}
	if !c.Repeated {
		c.otherBytes = 0
		for _, a := range c.Args[1:] {
			c.otherBytes = max(c.otherBytes, a.meanBytes(c.Rows))
		}
	}
	return rowWork + c.Args[0].meanBytes(c.Rows) + c.otherBytes
}

func (a Arg) meanBytes(rows []int32) int {
	if len(a.Data) == 0 || a.IsConst() {
		return len(a.Data)
	}
	first, last := rows[0], rows[len(rows)-1]
	return int((a.Offsets[last+1] - a.Offsets[first]) / uint32(last+1-first))
}

// costly marks a kernel that can take milliseconds for small arguments.
func (s *Signature) costly() *Signature {
	s.kernel.costly = true
	return s
}

// fits reports whether a result that has grown to the given size is within
// MaxValueBytes. If it is, but there is no memory for it, the meter stops the kernel.
func (c *Call) fits(size int) bool {
	if size > MaxValueBytes {
		return false
	}
	c.Meter.Expect(size)
	return true
}

// reserve is Buffer for a result whose size is known.
func (c *Call) reserve(size int) ([]byte, error) {
	if !c.fits(size) {
		return nil, ErrTooLarge
	}
	if c.Out != nil {
		c.Out.Data = slices.Grow(c.Out.Data, size)
	}
	return c.Buffer(), nil
}

// added counts the work of an element that has been added to b, and reports whether the array still fits.
func (c *Call) added(b *array.Builder) bool {
	c.Meter.Work(rowWork)
	return c.fits(b.Size())
}

// arrayResult returns the elements of b as an array of the given dimensions, or of one if there are none.
func (c *Call) arrayResult(b *array.Builder, dims ...array.Dim) ([]byte, error) {
	dst, err := c.reserve(b.Size())
	switch {
	case err != nil:
		return nil, err
	case len(dims) == 0:
		return b.Append(dst), nil
	default:
		return b.AppendShaped(dst, dims), nil
	}
}
