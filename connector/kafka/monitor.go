package kafka

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// confirmedFor is how long a leader's answer vouches for a partition's end. A sound one answers within fetchWait.
const confirmedFor = 3 * fetchWait

// A monitor is what a feed's goroutines share about its partitions. Its methods may be called concurrently.
type monitor struct {
	mu sync.Mutex
	// markedID is the topic's id in every partition's first mark. It is empty if the topic got one only later.
	topicID, markedID string
	partitions        map[int32]*partitionState // nil until they are known
	// trouble is a fault of the whole topic.
	trouble  error
	warnings []*sql.Error
	held     []int32
}

type partitionState struct {
	leader leader
	// end is the last stable offset as last seen, and heard is when that was.
	end   int64
	heard time.Time
	// sound says that the leader's log is valid, and that the last fetch from it succeeded.
	sound bool
	// finished says that the partition has been fetched to the end of the range.
	finished bool
	// The faults are those of the last fetch and of the last request for the end.
	fetchFault, listFault error
	rewinds               int
	// last identifies the last record that was given to the reader.
	last Fingerprint
}

// update changes the state of a partition that is being read.
func (m *monitor) update(partition int32, change func(*partitionState)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.partitions[partition]; p != nil {
		change(p)
	}
}

// get returns a copy of a partition's state.
func (m *monitor) get(partition int32) (state partitionState) {
	m.update(partition, func(p *partitionState) { state = *p })
	return state
}

// begin notes the partitions of a session and their leaders, all at once.
func (m *monitor) begin(topicID string, cursors []*cursor) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.partitions
	if before == nil {
		m.markedID = topicID
	}
	m.topicID, m.partitions, m.trouble = topicID, map[int32]*partitionState{}, nil
	for _, c := range cursors {
		p := cmp.Or(before[c.partition], &partitionState{last: c.history.Last})
		p.leader, p.sound, p.listFault = c.leader, p.sound && c.valid, nil
		m.partitions[c.partition] = p
	}
}

func (m *monitor) setTrouble(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.trouble = err
}

func (m *monitor) warn(w *sql.Error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.warnings = append(m.warnings, w)
}

func (m *monitor) hold(partitions []int32) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.held = slices.Clone(partitions)
}

// fetchable returns those of some cursors that are to be fetched, and how long the broker may wait for records.
// One that is held is fetched all the same until it is known to be sound.
func (m *monitor) fetchable(cursors []*cursor) (asked []*cursor, wait time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var behind, hurried bool
	for _, c := range cursors {
		p := m.partitions[c.partition]
		if !c.valid {
			continue
		}
		if p.sound && slices.Contains(m.held, c.partition) {
			hurried = true
			continue
		}
		asked = append(asked, c)
		behind, hurried = behind || c.next < p.end, hurried || !p.sound
	}
	switch {
	case behind:
		return asked, remoteWait
	case hurried:
		return asked, shortWait
	default:
		return asked, fetchWait
	}
}

// confirm reports whether every partition is sound under the leaders of a layout.
// If so it returns a position, without offsets, that is after the rewinds so far.
func (m *monitor) confirm(l layout) (end Position, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	end = Position{TopicID: m.markedID, Histories: map[int32]History{}}
	for partition, leader := range l.leaders {
		p := m.partitions[partition]
		if p == nil || !p.sound || p.leader != leader {
			return end, false
		}
		end.Histories[partition] = History{Rewinds: p.rewinds}
	}
	return end, !differ(m.topicID, l.topicID())
}

func (m *monitor) state(now time.Time) feed.State {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := feed.State{Trouble: m.trouble, Warnings: slices.Clip(m.warnings)}
	if m.partitions == nil {
		return s
	}
	s.Ends, s.Unconfirmed = make(map[int32]int64, len(m.partitions)), map[int32]bool{}
	troubles := map[int32]error{}
	for partition, p := range m.partitions {
		s.Ends[partition] = p.end
		if p.finished {
			continue
		}
		if fault := cmp.Or(p.fetchFault, p.listFault); fault != nil {
			troubles[partition] = fault
		}
		if !p.sound || now.Sub(p.heard) > confirmedFor {
			s.Unconfirmed[partition] = true
		}
	}
	if s.Trouble == nil && len(troubles) > 0 {
		s.Trouble, s.Troubles = firstFault(troubles), troubles
	}
	return s
}
