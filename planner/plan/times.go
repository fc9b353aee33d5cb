package plan

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql"
)

// Timing says how a keyed operator follows event time. The Builder sets it.
type Timing struct {
	// TimeKey is the position, in the group or partition key, of a column that
	// has a frontier. A key's state is freed once the frontier has sealed it.
	TimeKey *int `json:"timeKey,omitempty"`
	// OnClose holds a key's rows back until the frontier has closed it.
	OnClose bool `json:"onClose,omitempty"`
}

// KeyOrder returns key's elements in the order that state is kept in: the one
// at position timeKey, if any, comes first.
func KeyOrder(key []int, timeKey *int) []int {
	if timeKey == nil {
		return key
	}
	at := *timeKey
	return slices.Concat(key[at:at+1], key[:at], key[at+1:])
}

// from returns t, a time of the given input, as one of the output that is shift later.
func (t Time) from(input int, shift int64) Time {
	t.From = []TimeSource{{Input: input, Column: t.Column, Shift: shift}}
	return t
}

// at returns t as the time of another output column.
func (t Time) at(column int) Time {
	t.Column = column
	return t
}

// least returns the time of a column whose frontier is the least of some others.
func least(column int, times ...Time) Time {
	t := times[0].at(column)
	for _, other := range times[1:] {
		t.From = slices.Concat(t.From, other.From)
		t.Lateness, t.leaky = max(t.Lateness, other.Lateness), t.leaky || other.leaky
		if !t.family.equal(other.family) {
			t.family = nil
		}
	}
	return t
}

// passed returns the first input's times as the output's.
func passed(times []Time) []Time {
	var out []Time
	for _, t := range times {
		out = append(out, t.from(0, 0))
	}
	return out
}

// closing returns the time by which a row is best said to close: a window's
// end before its start, and that before any other. Of the others, the finest closes first.
func closing(times []Time) Time {
	rank := func(t Time) int64 { return sql.BoolValue(t.end).Word + sql.BoolValue(t.family != nil).Word }
	return slices.MaxFunc(times, func(a, b Time) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.grain, a.grain), a.Column-b.Column)
	})
}

// closedWith returns the times that still hold if rows wait for a column to close.
func closedWith(times []Time, column int) []Time {
	by := times[slices.IndexFunc(times, func(t Time) bool { return t.Column == column })]
	return slices.DeleteFunc(slices.Clone(times), func(t Time) bool {
		return t.Column != column && (by.family == nil || t.family != by.family || !by.end)
	})
}

// among returns the times of the given columns.
func among(times []Time, columns []int) []Time {
	return slices.DeleteFunc(slices.Clone(times), func(t Time) bool { return !slices.Contains(columns, t.Column) })
}

// timeKey returns the position in key of the column by which a key closes, if any.
func timeKey(times []Time, key []int) *int {
	times = among(times, key)
	if len(times) == 0 {
		return nil
	}
	return new(slices.Index(key, closing(times).Column))
}

// partitionTimes returns the frontiers of an operator that works on partitions. A change
// reaches only its own partition, and if that is in order of time, only rows that are no earlier.
func partitionTimes(in *Node, partition []int, order *Time) []Time {
	if order != nil {
		partition = append(slices.Clip(partition), order.Column)
	}
	return passed(among(in.Times, partition))
}

// OrderTime returns the first sort column if it is an event time in ascending order.
func OrderTime(in *Node, order []SortKey) *Time {
	if len(order) == 0 || order[0].Desc || order[0].NullsFirst {
		return nil
	}
	return in.Time(order[0].Column)
}

// punctual reports whether no change of n comes for a row that has closed.
func punctual(n *Node) bool {
	return !slices.ContainsFunc(n.Times, func(t Time) bool { return t.Lateness > 0 })
}
