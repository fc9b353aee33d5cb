package restate

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/bind"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// functions returns the users' functions that a name in the new text can mean.
func (r *restatement) functions(name parser.Name) []*catalog.Object {
	finder, finds := r.today.Catalog.(bind.FunctionFinder)
	if !finds {
		return nil
	}
	found, _ := finder.Functions(name) // A schema that is gone has none.
	return found.All()
}

// hasOverloads reports whether a call may today mean another function than it did, though its text is the same.
func (r *restatement) hasOverloads() bool {
	for _, call := range r.old.Calls {
		if n := len(r.functions(call.Written)); n > 1 || n > 0 && call.Function == nil {
			return true
		}
	}
	return false
}

// functionName returns what the new text calls a user's function, or "" if the old name will do.
func (r *restatement) functionName(call *bind.Call) string {
	f := call.Function
	finds := func(name parser.Name) bool {
		for _, o := range r.functions(name) {
			if o.ID == f.ID {
				return true
			}
		}
		return false
	}
	switch {
	case !r.qualify && finds(call.Written):
		return ""
	case !r.qualify && finds(parser.Name{Name: f.Name, Pos: -1}):
		return function.QuoteIdentifier(f.Name)
	default:
		return function.QuoteIdentifier(f.Schema) + "." + function.QuoteIdentifier(f.Name)
	}
}

// editCalls gives each function its present name. In the cautious styles, it also rules out the overloads that have come since.
func (r *restatement) editCalls() {
	for location, call := range r.old.Calls {
		if location < 0 {
			continue
		}
		first := r.index(location)
		last := r.endOfName(first)
		if call.Function == nil {
			if r.qualify && first == last && len(r.functions(call.Written)) > 0 {
				r.replace(first, last, catalog.PostgresSchema+"."+r.between(first, last))
			}
			continue
		}
		f := call.Function
		if name := r.functionName(call); name != "" {
			r.replace(first, last, name)
		}
		if r.qualify && !r.sampled && len(r.functions(parser.Name{Schema: f.Schema, Name: f.Name, Pos: -1})) > 1 {
			r.castArguments(last+1, call.Types)
		}
		if call.NamesEntry && f.Name != call.Written.Name {
			r.nameEntry(r.closing(last+1), call.Written.Name)
		}
	}
	for location := range r.old.Labels {
		if i, f := r.index(location), r.today.Function; f.Name != f.Routine.Label {
			r.replace(i, i, function.QuoteIdentifier(f.Name))
		}
	}
}

// nameEntry gives an alias to the entry of FROM whose call ends at a token.
func (r *restatement) nameEntry(end int, name string) {
	if r.is(end+1, "with") && r.is(end+2, "ordinality") {
		end += 2
	}
	if r.is(end+1, "as") { // which a list of columns follows
		r.append(end+1, " "+function.QuoteIdentifier(name))
	} else {
		r.append(end, " AS "+function.QuoteIdentifier(name))
	}
}

// castArguments writes out the type of each argument in the parentheses that open at a token.
func (r *restatement) castArguments(open int, types []sql.Type) {
	last := open - 1
	for _, t := range types {
		first := last + 2
		last = r.endOfTarget(first)
		if r.is(first, "variadic") {
			first++
		}
		if r.is(first+1, "=>", ":=") {
			first += 2
		}
		if !t.IsAnonymousRecord() {
			start := r.tokens[first].Start
			r.edits = append(r.edits, edit{start, start, "CAST("})
			r.append(last, " AS "+castName(t)+")")
		}
	}
}

// castName spells a type so that a cast to it changes no value. A bare "character" would have a length of one.
func castName(t sql.Type) string {
	switch {
	case t.Kind != sql.Character || t.IsDomain():
		return t.String()
	case t.Array:
		return "bpchar[]"
	default:
		return "bpchar"
	}
}
