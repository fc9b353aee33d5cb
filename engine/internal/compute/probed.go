package compute

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/storage"
)

// Probing says how a step's Rows differ from those that its delta joins must see, which are as of the step's end.
type Probing struct {
	// Arrangements gives the id of each that the plan names.
	Arrangements map[string]catalog.ID
	// Ahead holds the changes that an input has stored after the step, if the view lags.
	Ahead map[catalog.ID]*storage.Rewind
	// Scanned gives, for a table that a backfill has yet to read whole, where its scan resumes. It is empty before the scan begins.
	Scanned map[catalog.ID][]byte
}

// Probes reports whether the unit has a delta join, which reads a step's Rows.
func (u *Unit) Probes() bool { return len(u.Probed) > 0 }

// addFinders gives each input that a delta join reads the finder of its rows.
func addFinders(u *Unit, s *Step) error {
	for id := range u.Probed {
		if err := addFinder(s, id); err != nil {
			return err
		}
	}
	for _, id := range s.Arrangements {
		if err := addFinder(s, id); err != nil {
			return err
		}
	}
	return nil
}

func addFinder(s *Step, id catalog.ID) error {
	finder, err := s.Rows.Finder(id)
	if err != nil {
		return err
	}
	if ahead := s.Ahead[id]; ahead != nil {
		finder = finder.Before(ahead)
	}
	if resume, partly := s.Scanned[id]; partly {
		finder = finder.Below(resume)
	}
	in := s.Inputs[id]
	in.Stored = finder
	s.Inputs[id] = in
	return nil
}
