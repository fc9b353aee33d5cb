package engine

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// maxNamed bounds a session's prepared statements, and its portals.
const maxNamed = 100_000

// A Statement is a prepared statement.
type Statement struct {
	// Params has the type of each parameter, as declared or inferred.
	Params []sql.Type
	// Columns is nil if the statement returns no rows.
	Columns []Column

	*parsed
	// described says that a client has been told Columns, which must then not change.
	described bool
	// fromSQL says that PREPARE made the statement.
	fromSQL bool
}

// A parsed is one statement of a text, with its latest plan. A session shares
// it among all the times that it is sent that text.
type parsed struct {
	// syntax is nil for an empty statement.
	syntax parser.Statement
	// source is the text that positions refer to.
	source string
	plan   *plan
}

// A statementSet holds a session's prepared statements.
type statementSet struct {
	byName map[string]*Statement
}

// checkRoom refuses a name that is taken, and any name once the set is full.
func (s *statementSet) checkRoom(name string) error {
	switch {
	case s.byName[name] != nil:
		return sql.Errorf(sql.DuplicatePreparedStatement, "prepared statement %q already exists", name)
	case len(s.byName) >= maxNamed:
		return sql.Errorf(sql.ProgramLimitExceeded, "a session may hold at most %d prepared statements", maxNamed)
	}
	return nil
}

// add keeps a statement under a name that checkRoom has accepted.
func (s *statementSet) add(name string, st *Statement) { s.byName[name] = st }

// find returns the prepared statement of a name.
func (s *statementSet) find(name string) (*Statement, error) {
	if st := s.byName[name]; st != nil {
		return st, nil
	}
	if name == "" {
		return nil, sql.Errorf(sql.InvalidStatementName, "unnamed prepared statement does not exist")
	}
	return nil, sql.Errorf(sql.InvalidStatementName, "prepared statement %q does not exist", name)
}

// close forgets a prepared statement, if there is one of that name.
func (s *statementSet) close(name string) { delete(s.byName, name) }

// closeNamed forgets every statement but the unnamed one.
func (s *statementSet) closeNamed() {
	maps.DeleteFunc(s.byName, func(name string, _ *Statement) bool { return name != "" })
}

// closeAll forgets every statement.
func (s *statementSet) closeAll() { clear(s.byName) }

// list describes the session's named statements.
func (s *statementSet) list() (list []system.Prepared) {
	for _, name := range slices.Sorted(maps.Keys(s.byName)) {
		if st := s.byName[name]; name != "" && st.syntax != nil {
			p := system.Prepared{Name: name, Text: ddl.Redact(st.syntax), Params: st.Params, FromSQL: st.fromSQL}
			for _, c := range st.Columns {
				p.Results = append(p.Results, c.Type)
			}
			list = append(list, p)
		}
	}
	return list
}
