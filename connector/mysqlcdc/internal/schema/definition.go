// Package schema reads the definitions of tables, and judges what a change of one means for its replica.
//
//	definition.go  a table's definition, and the state that a Shape keeps
//	catalog.go     definitions from information_schema
//	cascade.go     the foreign keys that change a table behind the log's back
//	judge.go       the Revision for some DDL
package schema

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/column"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/session"
	"github.com/weirdb/weir/sql"
)

// A Definition is all of a table's that bears on its rows. Indexes, defaults and comments do not.
type Definition struct {
	Columns []column.Column `json:"columns"`
	// Key is the primary key.
	Key      []string  `json:"key,omitempty"`
	Cascades []Cascade `json:"cascades,omitempty"`
}

// Column returns the column with a name, or nil.
func (d *Definition) Column(name string) *column.Column {
	i := d.indexOf(name)
	if i < 0 {
		return nil
	}
	return &d.Columns[i]
}

func (d *Definition) indexOf(name string) int {
	return slices.IndexFunc(d.Columns, func(c column.Column) bool { return c.Name == name })
}

// DependsOnZone reports whether a column is virtual, and may have another value in each session's time zone.
// The log has the writer's value, so a snapshot would not agree with it. Such a column is left out of the Shape.
func (d *Definition) DependsOnZone(c *column.Column) bool {
	if !c.Virtual {
		return false
	}
	if c.Kind == "timestamp" {
		return true
	}
	expression := strings.ToLower(c.Expression)
	for i := range d.Columns {
		input := &d.Columns[i]
		name := session.Quote(strings.ToLower(input.Name))
		uses := strings.Count(expression, name)
		// Whether a time is NULL is the same in every zone.
		nullTests := strings.Count(expression, name+" is null") + strings.Count(expression, name+" is not null")
		if input.Kind == "timestamp" && uses > nullTests {
			return true
		}
		// An expression can only use the generated columns that come before its own.
		if uses > 0 && i < d.indexOf(c.Name) && d.DependsOnZone(input) {
			return true
		}
	}
	return false
}

// Equal reports whether two definitions are the same.
func (d *Definition) Equal(other *Definition) bool {
	return slices.Equal(d.Columns, other.Columns) && slices.Equal(d.Key, other.Key) && slices.EqualFunc(d.Cascades, other.Cascades, Cascade.equal)
}

// A State is a table's latest definition, and how far in the log that holds. It is stored, as a Shape's State.
type State struct {
	Definition
	// Described has the transactions that the table's last snapshot, or the one that it waits for, is sure to have.
	Described gtid.Set `json:"described"`
	// Revised has those, and all others before the definition was read. Their DDL is accounted for.
	Revised gtid.Set `json:"revised"`
	// Added gives, for each column that has been added since Described, the transaction that did so.
	// A column of that name in an earlier one is another column.
	Added map[string]gtid.ID `json:"added,omitempty"`
	// Nonce tells apart the states of two replicas of one table.
	Nonce uint64 `json:"nonce"`
}

// NewState returns the state of a table that is yet to be copied, given the transactions before its definition was read.
func NewState(d Definition, at gtid.Set) *State {
	return &State{Definition: d, Described: at, Revised: at, Nonce: rand.Uint64()}
}

// StateOf returns what a shape keeps.
func StateOf(shape *catalog.Shape) (*State, error) {
	var s State
	if err := json.Unmarshal(shape.State, &s); err != nil {
		return nil, sql.Errorf(sql.DataCorrupted, "the stored definition of a MySQL table cannot be read: %v", err)
	}
	return &s, nil
}

// Shape returns the table as the engine knows it.
func (s *State) Shape() catalog.Shape {
	// Nothing in a State can fail to be encoded.
	encoded, _ := json.Marshal(s)
	shape := catalog.Shape{Key: s.Key, State: encoded}
	for _, c := range s.Columns {
		if s.DependsOnZone(&c) {
			continue
		}
		shape.Columns = append(shape.Columns, catalog.ShapeColumn{Name: c.Name, Type: c.Type(), Native: c.Native})
	}
	return shape
}
