package graph

import "container/heap"

// Timers is a heap of the nodes that have set a timer, with the earliest on
// top, so that a step pays nothing for those that are not due.
type Timers []*Node

// A timer is a node's place among the timers.
type timer struct {
	at int64
	// place is one more than the node's index, and zero if it has no timer.
	place int
}

// set moves a node's timer to a time, or takes it away for Never.
func (h *Timers) set(n *Node, at int64) {
	switch n.timer.at = at; {
	case n.timer.place > 0 && at == Never:
		heap.Remove(h, n.timer.place-1)
	case n.timer.place > 0:
		heap.Fix(h, n.timer.place-1)
	case at != Never:
		heap.Push(h, n)
	}
}

// Next returns the time of the earliest timer, or Never.
func (h *Timers) Next() int64 {
	if len(*h) == 0 {
		return Never
	}
	return (*h)[0].timer.at
}

// Through visits the nodes that are due by a time.
func (h *Timers) Through(time int64, visit func(*Node)) { h.visitFrom(0, time, visit) }

func (h *Timers) visitFrom(i int, time int64, visit func(*Node)) {
	if i < len(*h) && (*h)[i].timer.at <= time {
		visit((*h)[i])
		h.visitFrom(2*i+1, time, visit)
		h.visitFrom(2*i+2, time, visit)
	}
}

func (h *Timers) Len() int           { return len(*h) }
func (h *Timers) Less(i, j int) bool { return (*h)[i].timer.at < (*h)[j].timer.at }

func (h *Timers) Swap(i, j int) {
	all := *h
	all[i], all[j] = all[j], all[i]
	all[i].timer.place, all[j].timer.place = i+1, j+1
}

// Push is for package heap.
func (h *Timers) Push(x any) {
	n := x.(*Node)
	*h = append(*h, n)
	n.timer.place = len(*h)
}

// Pop is for package heap.
func (h *Timers) Pop() any {
	last := len(*h) - 1
	n := (*h)[last]
	(*h)[last], *h, n.timer.place = nil, (*h)[:last], 0
	return n
}
