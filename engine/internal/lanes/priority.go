package lanes

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// timeSlice is how long a run keeps its slot while another waits for one.
	timeSlice = 5 * time.Millisecond
	// longestWait is how long a run waits for a slot. Its holder may be waiting for the disk, or be in a kernel that never yields.
	longestWait = time.Second
	// courtesyTime is how often a run that has gone on for longer than runTime offers its processor to the threads that serve clients.
	// The kernel would let it finish a slice of milliseconds first.
	courtesyTime = 100 * time.Microsecond
)

// slots lets fewer runs compute at once than there are processors. Go has no priorities, and a commit
// whose goroutine found every processor busy would wait for one to be preempted.
type slots struct {
	count int
	// taken has an element for each slot in use. Those who wait to send are served in order.
	taken   chan struct{}
	waiting atomic.Int64
	// urgent says that commits or fresh messages are arriving.
	urgent atomic.Bool
}

func newSlots(count int) *slots { return &slots{count: count, taken: make(chan struct{}, count)} }

// A turn is one run's use of a slot.
type turn struct {
	slots *slots
	// mu is held by the run's worker that is waiting for a slot, and so keeps the others waiting too.
	mu    sync.Mutex
	held  bool
	since time.Time
	// began is when the run did. offeredAt is how long after that it last offered its processor.
	began     time.Time
	offeredAt atomic.Int64
}

func (s *slots) take() *turn {
	t := &turn{slots: s, began: time.Now()}
	t.offeredAt.Store(int64(runTime))
	t.begin()
	return t
}

func (t *turn) begin() {
	s := t.slots
	s.waiting.Add(1)
	defer s.waiting.Add(-1)
	timer := time.NewTimer(longestWait)
	defer timer.Stop()
	select {
	case s.taken <- struct{}{}:
		t.held = true
	case <-timer.C:
	}
	t.since = time.Now()
}

// yield lets another run have the slot, if one is waiting and this one has had its time.
func (t *turn) yield() {
	if t.slots.urgent.Load() {
		t.offerProcessor()
	}
	if t.slots.waiting.Load() == 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.since) >= timeSlice {
		t.end()
		t.begin()
	}
}

func (t *turn) offerProcessor() {
	if age := int64(time.Since(t.began)); age-t.offeredAt.Load() >= int64(courtesyTime) {
		t.offeredAt.Store(age)
		yieldThread()
	}
}

func (t *turn) end() {
	if t.held {
		<-t.slots.taken
		t.held = false
	}
}
