package deploy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A declaration is one statement of the files.
type declaration struct {
	parser.Placed
	file *parser.File
	// settings holds the search path and the time zone that the file had set by then.
	settings *settings.Values
	// schema is where a CREATE puts its object, once that is known.
	schema string
	// unset lists the secrets in the statement whose variables were given no value.
	unset []unsetSecret
	// renames holds the statements that follow a CREATE TABLE and name the sequences of its columns, as in a dump.
	renames []*declaration
}

// readFiles returns the declarations of all files, in order of file name. Each file starts with the given settings.
func readFiles(files []parser.File, initial *settings.Values) (all []*declaration, _ error) {
	files = slices.SortedStableFunc(slices.Values(files), func(a, b parser.File) int { return strings.Compare(a.Name, b.Name) })
	for _, file := range files {
		declarations, err := readFile(file, initial)
		if err != nil {
			return nil, err
		}
		all = append(all, declarations...)
	}
	return all, nil
}

func readFile(file parser.File, initial *settings.Values) (declarations []*declaration, _ error) {
	marked, unset, err := markUnsetSecrets(file.Text)
	if err != nil {
		return nil, locateInFile(err, &file)
	}
	file.Text = marked
	statements, err := parser.ParseScript(file.Text)
	if err != nil {
		return nil, locateInFile(blameUnset(parser.BlameVariable(err, file.Text), unset), &file)
	}
	current := initial
	for _, s := range statements {
		d := &declaration{Placed: s, file: &file, settings: current, unset: unsetWithin(s, unset)}
		set, isSet := s.Statement.(*parser.Set)
		switch {
		case isSet:
			current, err = changeSetting(d, set, initial)
		case len(declarations) > 0 && renamesSequenceOf(declarations[len(declarations)-1], d):
			table := declarations[len(declarations)-1]
			table.renames = append(table.renames, d)
		default:
			declarations = append(declarations, d)
			err = checkDeclares(s.Statement)
		}
		if err != nil {
			return nil, d.locate(err)
		}
	}
	return declarations, nil
}

// changeSetting returns the settings that follow a file's SET or RESET.
func changeSetting(d *declaration, set *parser.Set, initial *settings.Values) (*settings.Values, error) {
	switch {
	case len(d.unset) > 0:
		return nil, d.unset[0].Missing()
	case set.Name == "":
		return initial, nil
	case set.Name != "search_path" && set.Name != "timezone":
		return nil, sql.Unsupported("setting %s in a file of definitions", set.Name).WithHint("Only search_path and the time zone can be set.")
	case len(set.Values) == 0:
		return d.settings.Set(set.Name, initial.Text(set.Name))
	}
	value, err := settings.Join(set.Name, set.Values)
	if err != nil {
		return nil, err
	}
	return d.settings.Set(set.Name, value)
}

// checkDeclares refuses a statement that says what to do, and not what there should be.
func checkDeclares(statement parser.Statement) error {
	hint := "Keep queries, writes and other commands in a file outside the folder."
	switch s := statement.(type) {
	case *parser.CreateTable, *parser.CreateView, *parser.CreateSink, *parser.CreateIndex, *parser.CreateSchema, *parser.CreateSequence,
		*parser.CreateSecret, *parser.CreateConnection, *parser.ImportSchema, *parser.CreateType, *parser.CreateFunction,
		*parser.Grant, *parser.GrantRole, *parser.AlterDefaultPrivileges, *parser.Comment:
		return nil
	case *parser.DefineRole:
		if !s.Alter {
			return nil
		}
		hint = "Change the role's CREATE instead."
	case *parser.Alter:
		if setsOwner(s) || setsOwningColumn(s) {
			return nil
		}
		hint = "Change the object's CREATE instead. Only ALTER ... OWNER TO and OWNED BY can be in the files."
	case *parser.Drop:
		hint = "Take the object's CREATE out of the files instead."
	case *parser.Transaction:
		hint = "All the files are applied in one transaction."
	case *parser.CreateTableAs:
		return sql.Unsupported("CREATE TABLE AS in a file of definitions").WithHint("List the table's columns, or make it a materialized view.")
	}
	words, _ := parser.Words(statement.Text()) // It has been parsed, and every statement has a word.
	return sql.Unsupported("%s in a file of definitions", strings.ToUpper(words[0])).WithHint("%s", hint)
}

func setsOwner(s *parser.Alter) bool {
	_, isOwner := s.Changes[0].(parser.SetOwner)
	return isOwner && len(s.Changes) == 1
}

func renamesSequenceOf(table, d *declaration) bool {
	_, isTable := table.Statement.(*parser.CreateTable)
	s, isAlter := d.Statement.(*parser.Alter)
	if !isTable || !isAlter || s.Kind != parser.Sequence {
		return false
	}
	_, isRename := s.Changes[0].(parser.Rename)
	return isRename
}

// createdName returns the name of the object that a statement makes. It is false
// for any other statement, and for an index and an IMPORT, whose names are only known once they have run.
func createdName(statement parser.Statement) (parser.Name, bool) {
	switch s := statement.(type) {
	case *parser.CreateTable:
		return s.Name, true
	case *parser.CreateView:
		return s.Name, true
	case *parser.CreateSink:
		return s.Name, true
	case *parser.CreateType:
		return s.Name, true
	case *parser.CreateSequence:
		return s.Name, true
	case *parser.CreateSecret:
		return s.Name, true
	case *parser.CreateFunction:
		return s.Name, true
	case *parser.CreateConnection:
		return s.Name, true
	default:
		return parser.Name{}, false
	}
}

// key returns that of the object which the declaration makes, if it has a createdName and its schema is known.
func (d *declaration) key() key {
	name, _ := createdName(d.Statement)
	switch d.Statement.(type) {
	case *parser.CreateType:
		return key{catalog.Type, d.schema, name.Name}
	case *parser.CreateSecret:
		return key{catalog.Secret, d.schema, name.Name}
	case *parser.CreateConnection:
		return key{catalog.Connection, d.schema, name.Name}
	default:
		return key{"", d.schema, name.Name}
	}
}

// creation returns a copy of a CREATE that has no IF NOT EXISTS, and has OR REPLACE only if replace says so.
func creation(statement parser.Statement, replace bool) parser.Statement {
	switch s := statement.(type) {
	case *parser.CreateTable:
		s = new(*s)
		s.IfNotExists, s.Replace = false, replace
		return s
	case *parser.CreateView:
		s = new(*s)
		s.IfNotExists, s.Replace = false, replace
		return s
	case *parser.CreateSink:
		s = new(*s)
		s.IfNotExists, s.Replace = false, replace
		return s
	case *parser.CreateFunction:
		s = new(*s)
		s.Replace = replace
		return s
	case *parser.CreateIndex:
		s = new(*s)
		s.IfNotExists = false
		return s
	default:
		return statement
	}
}

// place returns the file and line at which the declaration starts.
func (d *declaration) place() string {
	return fmt.Sprintf("%s:%d", d.file.Name, parser.Line(d.file.Text, d.Offset))
}

// locate puts the file and line in front of an error about the declaration.
func (d *declaration) locate(err error) error {
	if failure, ok := errors.AsType[*sql.Error](err); ok {
		return d.locateRefusal(failure)
	}
	return fmt.Errorf("%s: %w", d.place(), err)
}

func (d *declaration) locateRefusal(failure *sql.Error) *sql.Error {
	if !d.holds(failure.Position - 1) {
		// It has no position, or one in some other text, such as a view that the statement reads.
		failure = failure.At(d.Offset)
	}
	return placeInFile(failure, d.file)
}

func (d *declaration) holds(offset int) bool {
	return d.Offset <= offset && offset <= d.Offset+len(d.Text())
}

// locateInFile puts a file's name in front of an error about its text, and the line if the error has a position.
func locateInFile(err error, file *parser.File) error {
	if failure, ok := errors.AsType[*sql.Error](err); ok {
		return placeInFile(failure, file)
	}
	return fmt.Errorf("%s: %w", file.Name, err)
}

func placeInFile(failure *sql.Error, file *parser.File) *sql.Error {
	place := file.Name
	if failure.Position > 0 {
		place += fmt.Sprintf(":%d", parser.Line(file.Text, failure.Position-1))
	}
	located := *failure
	located.Message, located.Position = place+": "+failure.Message, 0
	return &located
}
