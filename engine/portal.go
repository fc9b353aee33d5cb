package engine

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// outlived is the depth of a cursor WITH HOLD whose transaction has committed.
const outlived = -1

// A Portal is a statement with its parameters, and a position in its result.
// A cursor is a portal that DECLARE made.
type Portal struct {
	// Columns is nil if the statement returns no rows.
	Columns []Column
	// Binary is the wire protocol's to keep: which columns it sends in binary.
	Binary []bool

	statement *Statement
	params    []sql.Value
	// depth is the number of savepoints that there were when the portal was made.
	depth int
	hold  bool
	// rows is nil until the result is read in pieces.
	rows     *puller
	finished bool
	// scroll is nil but in a cursor that is declared SCROLL, or has gone back. passed counts the rows that any other has read.
	scroll *scroller
	passed int64
	// trail is nil unless such another can still go back.
	trail *trail
}

// A portalSet holds a session's portals, and closes each when its transaction or savepoint ends.
type portalSet struct {
	byName map[string]*Portal
}

// add keeps a portal under a name. depth is the number of savepoints that there are.
func (s *portalSet) add(name string, p *Portal, depth int) error {
	if s.byName[name] != nil {
		return sql.Errorf(sql.DuplicateCursor, "cursor %q already exists", name)
	}
	if len(s.byName) >= maxNamed {
		return sql.Errorf(sql.ProgramLimitExceeded, "a session may hold at most %d cursors", maxNamed)
	}
	p.depth = depth
	s.byName[name] = p
	return nil
}

// find returns the portal of a name.
func (s *portalSet) find(name string) (*Portal, error) {
	if p := s.byName[name]; p != nil {
		return p, nil
	}
	return nil, sql.Errorf(sql.InvalidCursorName, "portal %q does not exist", name)
}

// cursor is find for a statement, whose error speaks of a cursor.
func (s *portalSet) cursor(name string) (*Portal, error) {
	if p := s.byName[name]; p != nil {
		return p, nil
	}
	return nil, sql.Errorf(sql.InvalidCursorName, "cursor %q does not exist", name)
}

// fetchColumns returns the columns of a FETCH, or nil if it returns no rows.
func (s *portalSet) fetchColumns(fetch *parser.Fetch) []Column {
	if p := s.byName[fetch.Cursor]; p != nil && !fetch.Move {
		return p.Columns
	}
	return nil
}

// close ends a portal, if there is one of that name.
func (s *portalSet) close(name string) {
	if p := s.byName[name]; p != nil {
		delete(s.byName, name)
		if p.rows != nil {
			p.rows.close()
		}
	}
}

func (s *portalSet) closeAll() {
	for name := range s.byName {
		s.close(name)
	}
}

// endTransaction closes the portals that end with a transaction. A cursor WITH HOLD outlives one that commits.
func (s *portalSet) endTransaction(committed bool) {
	for name, p := range s.byName {
		switch {
		case p.hold && committed:
			p.depth = outlived
		case p.depth != outlived:
			s.close(name)
		}
	}
}

// leaveSavepoints deals with the portals that were made under more than depth savepoints.
// A rollback closes them, and a release hands them to the enclosing savepoint.
func (s *portalSet) leaveSavepoints(depth int, rollback bool) {
	for name, p := range s.byName {
		if p.depth > depth && rollback {
			s.close(name)
		}
		p.depth = min(p.depth, depth)
	}
}

// list describes the session's named portals.
func (s *portalSet) list() (list []system.Cursor) {
	for _, name := range slices.Sorted(maps.Keys(s.byName)) {
		if p := s.byName[name]; name != "" && p.statement.syntax != nil {
			list = append(list, system.Cursor{Name: name, Text: ddl.Redact(p.statement.syntax), Holdable: p.hold, Scrollable: p.scroll != nil || p.trail != nil})
		}
	}
	return list
}
