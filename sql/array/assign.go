package array

import (
	"math"

	"github.com/weirdb/weir/sql"
)

// Open stands for a bound that a slice leaves out. The array's own bound takes its place.
const Open = math.MinInt64

// An Assignment replaces a rectangular part of an array. An array of one dimension grows to
// hold the part, with NULLs in any gap, and an empty one takes the part's dimensions.
type Assignment struct {
	into Array
	// Dims are the result's dimensions, and Len is its number of elements.
	Dims []Dim
	Len  int
	// part has the dimensions of what is replaced, and PartLen is its number of elements.
	part    []Dim
	PartLen int
}

func subscriptError(message string) *sql.Error {
	return sql.Errorf(sql.ArraySubscriptError, "%s", message)
}

// Assign prepares the replacement of the part of a within bounds. Dimensions that have no bounds are replaced whole.
func (a Array) Assign(bounds ...Bounds) (s Assignment, err error) {
	s.into = a
	switch {
	case a.Rank() == 0:
		s.part, err = firstDims(bounds)
		s.Dims = s.part
	case a.Rank() < len(bounds):
		err = subscriptError("wrong number of array subscripts")
	default:
		s.Dims, s.part, err = a.grownDims(bounds)
	}
	if err != nil {
		return s, err
	}
	if s.Len, err = CheckDims(s.Dims); err != nil {
		return s, err
	}
	s.PartLen, err = CheckDims(s.part)
	return s, err
}

// firstDims returns the dimensions that an assignment gives an empty array.
func firstDims(bounds []Bounds) ([]Dim, error) {
	dims := make([]Dim, len(bounds))
	for i, b := range bounds {
		if b.Lower == Open || b.Upper == Open {
			return nil, subscriptError("array slice subscript must provide both boundaries").
				WithDetail("An empty array has no bound of its own to take the place of one that is left out.")
		}
		dims[i] = Dim{int(b.Upper-b.Lower) + 1, int(b.Lower)}
	}
	return dims, nil
}

// grownDims returns the dimensions that a has after an assignment within bounds, and those of the replaced part.
func (a Array) grownDims(bounds []Bounds) (whole, part []Dim, err error) {
	whole, part = a.Dims(), a.Dims()
	for i, b := range bounds {
		d := whole[i]
		first, last := d.Lower, d.Upper()
		if b.Lower != Open {
			first = int(b.Lower)
		}
		if b.Upper != Open {
			last = int(b.Upper)
		}
		if first > last {
			return nil, nil, subscriptError("upper bound cannot be less than lower bound")
		}
		lower := min(first, d.Lower)
		whole[i], part[i] = Dim{max(last, d.Upper()) - lower + 1, lower}, Dim{last - first + 1, first}
		if a.Rank() > 1 && whole[i] != d {
			return nil, nil, subscriptError("array subscript out of range")
		}
	}
	return whole, part, nil
}

// At returns element i of the result. The part's elements come from value, by their index in the part.
func (s Assignment) At(i int, value func(int) sql.Value) sql.Value {
	if at, replaced := s.indexInPart(i); replaced {
		return value(at)
	}
	// Only an array of one dimension can have grown, and so have moved its elements.
	i -= s.into.Dim(0).Lower - s.Dims[0].Lower
	if i < 0 || i >= s.into.Len() {
		return sql.Null
	}
	return s.into.At(i)
}

// indexInPart returns where in the part element i of the result is, if it is there.
func (s Assignment) indexInPart(i int) (at int, ok bool) {
	stride := 1
	for d := len(s.Dims) - 1; d >= 0; d-- {
		offset := s.Dims[d].Lower + i%s.Dims[d].Len - s.part[d].Lower
		if offset < 0 || offset >= s.part[d].Len {
			return 0, false
		}
		at += offset * stride
		stride *= s.part[d].Len
		i /= s.Dims[d].Len
	}
	return at, true
}
