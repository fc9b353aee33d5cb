// Package past offers the binder, one after another, each state that a view's inputs may have had when the view was made.
//
// It serves the materialized views and sinks of format 1, which stored no binding. That format kept
// each ALTER of a relation after the CREATE in its Definition, so the ALTERs can be undone one by one.
package past

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/bind"
	"github.com/weirdb/weir/sql/parser"
)

// Inputs is a catalog in which each name finds one of a view's inputs, in one of its states. The present ones come first.
type Inputs struct {
	bind.Catalog
	view      *catalog.Object
	histories []history
	// choices has one for each name that the binder has asked for, in that order.
	choices []choice
}

// A history is what is known of one relation's past.
type history struct {
	// names lists those that it has had.
	names []string
	// states has a copy of the relation for each set of columns that it may have had, the newest first.
	states []*catalog.Object
	// renamed says that it, or a column of it, has had another name.
	renamed bool
}

// A choice is the state that a name stands for, among those that it may.
type choice struct {
	schema, name string
	states       []*catalog.Object
	chosen       int
}

// New returns the inputs of a view, in their present state.
func New(c bind.Catalog, view *catalog.Object) *Inputs {
	in := &Inputs{Catalog: c, view: view}
	for _, id := range view.Depends {
		if o := c.Get(id); o != nil && o.Kind != catalog.Index {
			in.histories = append(in.histories, historyOf(o))
		}
	}
	return in
}

// Renamed reports whether any input, or a column of one, is known to have had another name.
func (in *Inputs) Renamed() bool {
	return slices.ContainsFunc(in.histories, func(h history) bool { return h.renamed })
}

// Next goes on to another combination of states, and reports whether there was one.
func (in *Inputs) Next() bool {
	for len(in.choices) > 0 {
		last := &in.choices[len(in.choices)-1]
		last.chosen++
		if last.chosen < len(last.states) {
			return true
		}
		in.choices = in.choices[:len(in.choices)-1]
	}
	return false
}

// Relation implements bind.Catalog.
func (in *Inputs) Relation(name parser.Name) (*catalog.Object, error) {
	i := slices.IndexFunc(in.choices, func(c choice) bool { return c.schema == name.Schema && c.name == name.Name })
	if i < 0 {
		i = len(in.choices)
		in.choices = append(in.choices, choice{schema: name.Schema, name: name.Name, states: in.statesFor(name)})
	}
	c := in.choices[i]
	if len(c.states) == 0 {
		return nil, nil
	}
	state := new(*c.states[c.chosen])
	state.Schema = cmp.Or(name.Schema, state.Schema)
	return state, nil
}

// statesFor returns the states of the inputs that have had a name. If none is known to, any may have.
func (in *Inputs) statesFor(name parser.Name) []*catalog.Object {
	var inSchema, elsewhere, all []*catalog.Object
	for _, h := range in.histories {
		all = append(all, h.states...)
		switch {
		case !slices.Contains(h.names, name.Name):
		case h.states[0].Schema == cmp.Or(name.Schema, catalog.PublicSchema):
			inSchema = append(inSchema, h.states...)
		default:
			elsewhere = append(elsewhere, h.states...)
		}
	}
	if len(inSchema)+len(elsewhere) == 0 {
		return all
	}
	return append(inSchema, elsewhere...)
}

// Indexes implements bind.Catalog. It leaves out those that the view's plan did not choose, which may have come later.
func (in *Inputs) Indexes(on catalog.ID) []*catalog.Object {
	return slices.DeleteFunc(in.Catalog.Indexes(on), func(index *catalog.Object) bool { return !slices.Contains(in.view.Depends, index.ID) })
}

func historyOf(o *catalog.Object) history {
	h := history{names: []string{o.Name}, states: []*catalog.Object{o}}
	statements, _ := parser.Parse(o.Definition) // Without them, only the present is known.
	for _, statement := range slices.Backward(statements) {
		switch s := statement.(type) {
		case *parser.CreateTable:
			h.names = append(h.names, s.Name.Name)
		case *parser.CreateTableAs:
			h.names = append(h.names, s.Name.Name)
		case *parser.CreateView:
			h.names = append(h.names, s.Name.Name)
		case *parser.Alter:
			h.names = append(h.names, s.Name.Name)
			for _, change := range slices.Backward(s.Changes) {
				h.undo(change)
			}
		}
	}
	h.renamed = h.renamed || slices.ContainsFunc(h.names, func(name string) bool { return name != o.Name })
	if o.Query != "" || o.Upstream != nil {
		h.addShorterStates()
	}
	return h
}

// undo adds the state before a change, if the columns were different then.
func (h *history) undo(change parser.Change) {
	state := h.states[len(h.states)-1].Clone()
	switch c := change.(type) {
	case parser.RenameColumn:
		i := state.Column(c.To)
		if i < 0 {
			return
		}
		state.Columns[i].Name, h.renamed = c.Column, true
	case parser.AddColumn:
		i := state.Column(c.Column.Name)
		if i < 0 || i != slices.Max(state.Visible()) {
			return // IF NOT EXISTS found it there.
		}
		state.Columns = state.Columns[:i]
	case parser.DropColumn:
		i := lastDropped(state, c.Column)
		if i < 0 {
			return
		}
		state.Columns[i].Hidden = false
	default:
		return
	}
	h.states = append(h.states, state)
}

func lastDropped(o *catalog.Object, name string) int {
	for i, c := range slices.Backward(o.Columns) {
		if c.Hidden && !c.RowID && c.Name == name {
			return i
		}
	}
	return -1
}

// addShorterStates is for a view or a replicated table, which gains columns at its end with no ALTER.
func (h *history) addShorterStates() {
	for _, state := range slices.Clone(h.states) {
		for n := len(state.Columns) - 1; n > 0; n-- {
			shorter := new(*state)
			shorter.Columns = state.Columns[:n]
			h.states = append(h.states, shorter)
		}
	}
}
