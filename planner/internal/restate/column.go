package restate

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/planner/internal/bind"
	"github.com/weirdb/weir/sql/function"
)

// fieldName returns what the new text calls a column.
func (r *restatement) fieldName(f bind.Field) string {
	if rel := r.relations[f.Namesake]; rel != nil && rel.shield == none {
		return rel.Object.Columns[f.Position].Name
	}
	return f.Name
}

// entryName returns what the new text calls an entry of FROM. It is empty if nothing can name the entry.
func (r *restatement) entryName(e *bind.Entry) string {
	if e == nil {
		return ""
	}
	rel := r.relations[e.Namesake]
	if rel == nil {
		return e.Name
	}
	return rel.name
}

// isArgument reports whether an entry is the relation inside TUMBLE or its kin, as the other arguments see it.
func (r *restatement) isArgument(e *bind.Entry, location int32) bool {
	if e == nil || e.Namesake == nil || e.Namesake.Form != bind.Windowed {
		return false
	}
	call := r.index(e.Namesake.Call)
	return e.Namesake.Call < location && location < r.tokens[r.closing(call+1)].Start
}

// isNew reports whether some relation has a column of a name that it did not have, or that was another column's.
func (r *restatement) isNew(name string) bool {
	for _, rel := range r.relations {
		i := rel.Object.Column(name)
		if i >= 0 && rel.shield != subquery && (i >= len(rel.Columns) || rel.Columns[i] != name) {
			return true
		}
	}
	return false
}

// editQualifier edits the tokens from first to last, which name an entry of FROM.
func (r *restatement) editQualifier(e *bind.Entry, first, last int) {
	rel := r.relations[e.Namesake]
	switch {
	case rel == nil:
	case r.isArgument(e, r.tokens[first].Start) && rel.shield == subquery:
		r.replace(first, last+1, "") // A subquery has no name there.
	case r.isArgument(e, r.tokens[first].Start):
		r.replace(first, last, function.QuoteIdentifier(rel.Object.Name))
	case first < last && !rel.needsAlias:
		r.replace(first, last, function.QuoteIdentifier(rel.Object.Schema)+"."+function.QuoteIdentifier(rel.name))
	case first < last || rel.name != e.Name:
		r.replace(first, last, function.QuoteIdentifier(rel.name))
	}
}

func (r *restatement) editReferences() {
	for location, ref := range r.old.References {
		first := r.index(location)
		last := r.endOfName(first)
		if first < last {
			r.editQualifier(ref.Qualifier, first, last-2)
		} else if ref.Field == nil {
			r.editQualifier(ref.Qualifier, first, last)
		}
		if ref.Field == nil {
			continue
		}
		name, entry := r.fieldName(*ref.Field), r.entryName(ref.Field.Entry)
		switch {
		case r.qualify && ref.Qualifier == nil && entry != "" && r.isNew(name) && !r.isArgument(ref.Field.Entry, location):
			r.replace(last, last, function.QuoteIdentifier(entry)+"."+function.QuoteIdentifier(name))
		case name != ref.Field.Name:
			r.replace(last, last, function.QuoteIdentifier(name))
		}
	}
	for location, output := range r.old.Keys {
		if i := r.index(location); r.names[output] != r.old.Names[output] {
			r.replace(i, i, function.QuoteIdentifier(r.names[output]))
		}
	}
}

// editTargets gives each entry of a select list the name that it had, or that the result's column now has.
func (r *restatement) editTargets() {
	for location, target := range r.old.Targets {
		own, wanted := target.Name, target.Name
		if target.Output >= 0 {
			wanted = r.names[target.Output]
		}
		if !target.Aliased && r.isCalledAsField(own) {
			own = ""
		} else if ref, named := r.old.References[target.Namer]; named && ref.Field != nil {
			own = r.fieldName(*ref.Field)
		} else if named {
			own = r.entryName(ref.Qualifier)
		} else if call := r.old.Calls[target.Namer]; call != nil && call.Function != nil && !target.Aliased {
			own = call.Function.Name
		} else if !target.Aliased && r.isFormerTypeName(own) {
			own = ""
		}
		if own == wanted {
			continue
		}
		last := r.endOfTarget(r.index(location))
		if target.Aliased {
			r.replace(last, last, function.QuoteIdentifier(wanted))
		} else {
			r.append(last, " AS "+function.QuoteIdentifier(wanted))
		}
	}
}

func (r *restatement) editStars() {
	for location, star := range r.old.Stars {
		if location < 0 {
			continue // TABLE cte, whose columns keep their names
		}
		if m := tableCommand(location, star); m != nil {
			r.editTableCommand(m, star)
			continue
		}
		first := r.index(location)
		last := r.endOfName(first)
		if r.hasChanged(star) {
			r.replace(first, last, r.expand(star))
		} else if star.Qualifier != nil {
			r.editQualifier(star.Qualifier, first, last-2)
		}
	}
}

// tableCommand returns the relation of TABLE name, if that is what a star stands for.
func tableCommand(location int32, star bind.Star) *bind.Mention {
	if len(star.Entries) == 1 && star.Entries[0].Namesake != nil && star.Entries[0].Namesake.Location == location {
		return star.Entries[0].Namesake
	}
	return nil
}

// editTableCommand turns TABLE name into a SELECT, if it needs a select list or an alias.
func (r *restatement) editTableCommand(m *bind.Mention, star bind.Star) {
	keyword := r.index(m.Location) - 1
	for keyword > 0 && !r.is(keyword, "table") {
		keyword--
	}
	if r.hasChanged(star) {
		r.replace(keyword, keyword, "SELECT "+r.expand(star)+" FROM")
	} else if r.relations[m].needsAlias {
		r.replace(keyword, keyword, "SELECT * FROM")
	}
}

// hasChanged reports whether a star would now give other columns or names than it should.
func (r *restatement) hasChanged(star bind.Star) bool {
	for _, e := range star.Entries {
		if slices.ContainsFunc(e.Mentions, func(m *bind.Mention) bool { return r.relations[m].reshaped && r.relations[m].shield != subquery }) {
			return true
		}
	}
	for i, f := range star.Fields {
		if r.fieldName(f) != r.outputName(star, i) {
			return true
		}
	}
	return false
}

// outputName returns the name that one of a star's columns must have.
func (r *restatement) outputName(star bind.Star, i int) string {
	switch {
	case !star.Selected:
		return r.fieldName(star.Fields[i])
	case star.Output >= 0:
		return r.names[star.Output+i]
	default:
		return star.Fields[i].Name
	}
}

// expand returns the list of a star's columns.
func (r *restatement) expand(star bind.Star) string {
	list := make([]string, len(star.Fields))
	for i, f := range star.Fields {
		name, entry := r.fieldName(f), r.entryName(f.Entry)
		written := function.QuoteIdentifier(name)
		if entry != "" && (star.Qualifier != nil || len(star.Entries) > 1) {
			written = function.QuoteIdentifier(entry) + "." + written
		}
		list[i] = aliased(written, name, r.outputName(star, i))
	}
	return strings.Join(list, ", ")
}
