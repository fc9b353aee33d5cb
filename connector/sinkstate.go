package connector

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/progress"
)

// SinkState is what a sink keeps in its data folder about its other end. It is stored
// as JSON. Copies share its slices and maps, which are replaced and never changed.
type SinkState struct {
	// Identity names the other end's record of progress. It is random, since a restored
	// folder gives out ids that the lost one has used, and copies of a folder share it.
	Identity string `json:"identity,omitempty"`
	// Sessions lists the runs of this folder that may have written that record. The last is the newest.
	Sessions []Session `json:"sessions,omitempty"`
	// Term is that of the sink's last claim on the other end, and zero before the first.
	Term uint64 `json:"term,omitempty"`

	// Delivered is the last epoch that the other end is known to have, and Receipt the place in the output after it.
	Delivered changelog.Epoch  `json:"delivered,omitempty"`
	Receipt   progress.Receipt `json:"receipt,omitzero"`
	// Surplus holds the fingerprints of the rows that an append-only sink's other end had by then, and that this
	// folder has not made. Another server delivered them. If this one comes to make one, it is not sent again.
	Surplus []byte `json:"surplus,omitempty"`

	// Takeover allows the next claim whatever progress it finds.
	Takeover bool `json:"takeover,omitempty"`
	// Inexact allows the reconciliation after that claim to go on where it cannot be exact.
	Inexact bool `json:"inexact,omitempty"`
	// Truncated says that the other end has lost output which its progress counts, so that only a snapshot can set it right.
	Truncated bool `json:"truncated,omitempty"`
	// Snapshot says that the backlog starts with a snapshot, which the other end is to be made equal to.
	Snapshot bool `json:"snapshot,omitempty"`
	// Replaced says that the snapshot is of another query than the output, so that any key there may have to go.
	Replaced bool `json:"replaced,omitempty"`
	// Resync says that the user asked for that. Every key is then sent, unless it has been in a commit after ResyncAfter.
	Resync      bool   `json:"resync,omitempty"`
	ResyncAfter uint64 `json:"resyncAfter,omitempty"`

	// Format1 says that the sink began in format 1, whose output has no header and was not counted.
	Format1 bool `json:"format1,omitempty"`
	// Recorded says that format 1 is known to have written progress.
	Recorded bool `json:"recorded,omitempty"`
}

// A Session is one run of a server. Its name is durable before it is written to a sink's other end.
//
// A copy of a folder knows the names of the sessions so far, and the last of those may go on without
// it. So a folder trusts a past session only as far as it has that session's epochs itself.
type Session struct {
	// Name is empty for all the runs of format 1.
	Name string `json:"name"`
	// Ended says that the next two are set.
	Ended bool `json:"ended,omitempty"`
	// Through is the last epoch that the folder has from the session. Stored is the last that it
	// has in a checkpoint: the changes of a later one were made again, perhaps in another order.
	Through changelog.Epoch `json:"through,omitempty"`
	Stored  changelog.Epoch `json:"stored,omitempty"`
}

// BeginSession notes that the named run may write.
func (s *SinkState) BeginSession(name string) {
	if !slices.ContainsFunc(s.Sessions, func(x Session) bool { return x.Name == name }) {
		s.Sessions = append(slices.Clip(s.Sessions), Session{Name: name})
	}
}

// EndSession notes how much a start has recovered of the run before it.
func (s *SinkState) EndSession(through, stored changelog.Epoch) {
	s.Sessions = slices.Clone(s.Sessions)
	for i, x := range s.Sessions {
		if !x.Ended {
			s.Sessions[i] = Session{Name: x.Name, Ended: true, Through: through, Stored: stored}
		}
	}
}

// Upgrade takes up the state of a sink that format 1 ran through an epoch, and is or is not known to have delivered a row.
func (s *SinkState) Upgrade(through changelog.Epoch, delivered bool) {
	s.Format1, s.Recorded = true, delivered
	s.Sessions = []Session{{Ended: true, Through: through}}
	s.Receipt.Commit = uint64(s.Delivered)
}

// wrote reports whether a record of progress is from this folder's own past.
func (s *SinkState) wrote(r *progress.Record) bool {
	return slices.ContainsFunc(s.Sessions, func(x Session) bool {
		return x.Name == r.Session && (!x.Ended || r.Epoch <= x.Through && r.Part.Epoch <= x.Stored)
	})
}

// counted reports whether Receipt can be compared with a record of progress.
func (s *SinkState) counted() bool { return !s.Format1 || s.Term > 0 }

// Pending reports whether the sink has work to do even if it has no new changes.
func (s *SinkState) Pending() bool { return s.Takeover || s.Snapshot }
