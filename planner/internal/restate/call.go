package restate

import (
	"maps"
	"slices"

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
		if location < 0 || call.AsField {
			continue
		}
		first := r.index(location)
		last := r.endOfName(first)
		if call.Function == nil {
			_, isCast := r.old.Types[location]
			if r.qualify && first == last && !isCast && len(r.functions(call.Written)) > 0 {
				r.replace(first, last, catalog.PostgresSchema+"."+r.between(first, last))
			}
			continue
		}
		f := call.Function
		if name := r.functionName(call); name != "" {
			r.replace(first, last, name)
		}
		if r.needsCasts(f) {
			r.castArguments(last+1, call.Types)
		}
		if call.NamesEntry && f.Name != call.Written.Name {
			r.nameEntry(r.closing(last+1), call.Written.Name)
		}
	}
	// Of two calls that start with one operand, the later encloses the other.
	for _, location := range slices.Backward(slices.Sorted(maps.Keys(r.old.Calls))) {
		if call := r.old.Calls[location]; call.AsField {
			r.editCallAsField(r.index(location), call)
		}
	}
	for location := range r.old.Labels {
		if i, f := r.index(location), r.today.Function; f.Name != f.Routine.Label {
			r.replace(i, i, function.QuoteIdentifier(f.Name))
		}
	}
}

// needsCasts reports whether the style rules out a function's overloads by the types of its arguments.
func (r *restatement) needsCasts(f *catalog.Object) bool {
	return r.qualify && !r.sampled && len(r.functions(parser.Name{Schema: f.Schema, Name: f.Name, Pos: -1})) > 1
}

// editCallAsField writes value.function, whose name is at a token, as function(value). Only that form can have a schema,
// and no new column can take its place.
func (r *restatement) editCallAsField(name int, call *bind.Call) {
	before, after := function.QuoteIdentifier(call.Written.Name)+"(", ")"
	switch f := call.Function; {
	case f == nil && r.qualify:
		before = catalog.PostgresSchema + "." + before
	case f != nil && r.functionName(call) != "":
		before = r.functionName(call) + "("
	}
	if call.Function != nil && r.needsCasts(call.Function) && !call.Types[0].IsAnonymousRecord() {
		before, after = before+"CAST(", " AS "+castName(call.Types[0])+"))"
	}
	if r.is(name+1, ".", "[") {
		before, after = "("+before, after+")"
	}
	first := r.index(call.Operand)
	if ref, named := r.old.References[call.Operand]; named && ref.Field == nil && r.endOfName(first) == name {
		after = ".*" + after // A bare name could be that of a column.
	}
	r.prepend(first, before)
	r.edits = append(r.edits, edit{r.tokens[name-1].Start, r.tokens[name].End, after})
}

// isCalledAsField reports whether the text has value.function with a name. That gives a column its name, as the call may not.
func (r *restatement) isCalledAsField(name string) bool {
	for _, call := range r.old.Calls {
		if call.AsField && call.Written.Name == name {
			return true
		}
	}
	return false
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
			r.prepend(first, "CAST(")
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
