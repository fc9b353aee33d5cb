package bind

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A Binding records what the names in a query meant. A plain view's text is
// bound again at each use, against its Binding and not the names of the day, so
// that it survives renames and added columns. It is stored as JSON.
type Binding struct {
	// Relations is keyed by where the query's text has the name.
	Relations map[int32]frozenRelation `json:"relations"`
	// Reads has an entry for each relation and function named, with the positions of the columns used.
	Reads map[catalog.ID][]int `json:"reads"`
	// Names is keyed by the text of each regclass literal.
	Names map[string]catalog.ID `json:"names,omitempty"`
	// Types has each user-defined type that the text names, STRING included, and Labels what each literal now reads whose enum has had
	// a label renamed. Both are keyed by where the text has that.
	Types  map[int32]sql.Type `json:"types,omitempty"`
	Labels map[int32]string   `json:"labels,omitempty"`
	// RowTypes is as in the Context that the query was bound in.
	RowTypes bool `json:"rowTypes,omitempty"`
	// Consults lists the types on whose labels or constraints the results of a maintained query depend.
	Consults []uint32 `json:"consults,omitempty"`
	// Calls has the user's function that a call means, by where the text has it. Any other call means a built-in one.
	Calls map[int32]catalog.ID `json:"calls,omitempty"`
	// Candidates stands in for Calls in a polymorphic function, where the choice among them waits for the types.
	Candidates map[int32][]catalog.ID `json:"candidates,omitempty"`
	// Polymorphic says that the text is such a function's body. A name in it that no function had yet is looked up at each call.
	Polymorphic bool `json:"polymorphic,omitempty"`
	// Lost, unless nil, says why it is not known what the names meant. The rest is then empty.
	Lost *sql.Error `json:"lost,omitempty"`
}

// Named returns the relations that the regclass literals stand for, in order of id.
func (b *Binding) Named() []catalog.ID { return slices.Compact(slices.Sorted(maps.Values(b.Names))) }

type frozenRelation struct {
	ID     catalog.ID `json:"id"`
	Schema string     `json:"schema"`
	// Columns holds the columns' names, empty for hidden ones.
	Columns []string `json:"columns"`
	// Order is as in catalog.Object.
	Order []int `json:"order,omitempty"`
}

func freeze(object *catalog.Object) frozenRelation {
	frozen := frozenRelation{ID: object.ID, Schema: object.Schema, Columns: make([]string, len(object.Columns)), Order: object.Order}
	for i, c := range object.Columns {
		if !c.Hidden {
			frozen.Columns[i] = c.Name
		}
	}
	return frozen
}

// shown returns the positions of the columns that have names, in the order in which * gives them.
func (r frozenRelation) shown() []int {
	positions := make([]int, 0, len(r.Columns))
	for i, name := range r.Columns {
		if name != "" {
			positions = append(positions, i)
		}
	}
	if r.Order != nil {
		slices.SortFunc(positions, func(a, b int) int { return slices.Index(r.Order, a) - slices.Index(r.Order, b) })
	}
	return positions
}

// fields picks the shown columns from the fields for all of the relation's.
func (r frozenRelation) fields(all []field) []field {
	fields := make([]field, 0, len(r.Columns))
	for _, i := range r.shown() {
		fields = append(fields, field{name: r.Columns[i], value: all[i].value, origin: origin{r.ID, i}})
	}
	return fields
}

// A Successor is the relation that has taken another's place.
type Successor struct {
	Object *catalog.Object
	// Positions gives, for each column of the other, its position in Object, or -1 if it is gone.
	Positions []int
}

// Follow makes the names that meant some relations mean their successors.
func (b *Binding) Follow(successors map[catalog.ID]Successor) {
	for location, frozen := range b.Relations {
		to, succeeded := successors[frozen.ID]
		if !succeeded {
			continue
		}
		followed := frozenRelation{ID: to.Object.ID, Schema: frozen.Schema, Columns: make([]string, len(to.Object.Columns))}
		for _, i := range frozen.shown() {
			if now := to.Positions[i]; now >= 0 {
				followed.Columns[now], followed.Order = frozen.Columns[i], append(followed.Order, now)
			}
		}
		b.Relations[location] = followed
	}
}

// ViewBinding returns the Binding that a view, sink or function stores.
func ViewBinding(view *catalog.Object) (*Binding, error) {
	stored := view.Binding
	if view.Kind == catalog.View {
		stored = view.Plan
	}
	var binding Binding
	if err := json.Unmarshal(stored, &binding); err != nil {
		return nil, sql.Errorf(sql.DataCorrupted, `cannot read the definition of view "%s": %v`, view.Name, err)
	}
	if binding.Lost != nil {
		return nil, binding.Lost
	}
	return &binding, nil
}

// view binds a plain view, once for the statement.
func (b *binder) view(object *catalog.Object) *shared {
	if s, started := b.views[object.ID]; s != nil {
		return s
	} else if started {
		panic(sql.Errorf(sql.InvalidObjectDefinition, `infinite recursion detected in rules for relation "%s"`, object.Name))
	}
	b.views[object.ID] = nil
	b.countRelation()
	frozen, err := ViewBinding(object)
	b.check(err, -1)
	query, err := parser.ParseQuery(object.Query)
	b.check(err, -1)

	reader := b.source
	b.source = &source{text: object.Query, marks: query.Marks, frozen: frozen}
	r := b.query(query.Node, nil)
	b.settleLiterals(&r.node, object, frozen)
	s := b.share(object.Name, r)
	b.source = reader
	if len(s.fields) != len(object.Visible()) {
		panic(sql.Errorf(sql.InternalError, `view "%s" no longer matches its definition`, object.Name))
	}
	b.views[object.ID], b.viewBodies[s.body] = s, object
	return s
}
