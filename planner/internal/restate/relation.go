package restate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/bind"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// A shield keeps the changes of a relation's columns from the rest of the query.
type shield int

const (
	// none lets the query see the present columns.
	none shield = iota
	// aliasList gives the columns their old names: t AS t (a, b). Added columns stay in sight.
	aliasList
	// subquery gives exactly the old columns: (SELECT x AS a, b FROM t) AS t.
	subquery
)

// A relation is how one mention of a relation is written today.
type relation struct {
	*bind.Mention
	// present lists the columns that the relation shows today.
	present []int
	// renamed says that a column which the query sees has another name. reshaped says that present differs from Shown.
	renamed, reshaped bool
	shield            shield
	// name is what qualifiers call the relation, and needsAlias says that it takes a new alias to give it that name.
	name       string
	needsAlias bool
}

// planRelations decides how each relation is written. It reports whether any has changed.
func (r *restatement) planRelations() (changed bool) {
	r.relations = map[*bind.Mention]*relation{}
	for _, m := range r.old.Mentions {
		rel := &relation{Mention: m, present: m.Object.Visible()}
		rel.renamed, rel.reshaped = slices.ContainsFunc(m.Shown, rel.isRenamed), !slices.Equal(m.Shown, rel.present)
		rel.shield = r.shieldFor(rel)
		rel.name = r.nameFor(rel)
		rel.needsAlias = m.Alias == nil && (rel.shield != none || rel.name != m.Object.Name)
		r.relations[m] = rel
		changed = changed || rel.renamed || rel.reshaped
	}
	return changed
}

func (rel *relation) isRenamed(column int) bool {
	return rel.Object.Columns[column].Name != rel.Columns[column]
}

func (rel *relation) isDropped(column int) bool { return rel.Object.Columns[column].Hidden }

func (r *restatement) shieldFor(rel *relation) shield {
	needed := none
	switch {
	case !rel.renamed && !rel.reshaped:
	case r.keepColumns, rel.WholeRow && rel.reshaped, slices.ContainsFunc(rel.Read, rel.isDropped):
		needed = subquery
	case rel.WholeRow, slices.ContainsFunc(rel.Joined, rel.isRenamed):
		needed = aliasList
	}
	switch {
	case needed == subquery && rel.Form == bind.LookedUp:
		return aliasList
	// A list goes by position, which a relation that is shown out of its stored order may not keep when it is made again.
	case needed == aliasList && rel.Form != bind.LookedUp && (rel.Form == bind.Windowed || rel.Object.Order != nil):
		return subquery
	default:
		return needed
	}
}

func (r *restatement) nameFor(rel *relation) string {
	if rel.Alias != nil {
		return rel.Alias.Aliasname
	}
	if !r.keepNames {
		return rel.Object.Name
	}
	// Relations of one name in different schemas may stand side by side, but two aliases may not.
	namesakes := func(m *bind.Mention) bool { return m.Written.Name == rel.Written.Name && m.Object.ID != rel.Object.ID }
	if slices.ContainsFunc(r.old.Mentions, namesakes) {
		return r.unusedName(rel.Written.Name, slices.Index(r.old.Mentions, rel.Mention)+1)
	}
	return rel.Written.Name
}

// unusedName returns a name with a number after it that the text does not have.
func (r *restatement) unusedName(stem string, number int) string {
	name := strings.ToValidUTF8(stem[:min(len(stem), 50)], "") + "_" + strconv.Itoa(number)
	for strings.Contains(strings.ToLower(r.source), strings.ToLower(name)) {
		name += "_"
	}
	return name
}

// finds reports whether a name in the new text would stand for an object.
func (r *restatement) finds(name parser.Name, o *catalog.Object) bool {
	found, err := r.today.Catalog.Relation(name)
	return err == nil && found != nil && found.ID == o.ID
}

// nameOf returns the shortest name that finds an object from anywhere in the query.
func (r *restatement) nameOf(o *catalog.Object) string {
	if r.finds(parser.Name{Name: o.Name, Pos: -1}, o) && !slices.Contains(r.old.CTEs, o.Name) {
		return function.QuoteIdentifier(o.Name)
	}
	return function.QuoteIdentifier(o.Schema) + "." + function.QuoteIdentifier(o.Name)
}

func (r *restatement) editRelations(subqueries bool) {
	for _, m := range r.old.Mentions {
		rel := r.relations[m]
		first := r.index(m.Location)
		last := r.endOfName(first)
		name := r.between(first, last)
		if m.Written.Database != "" || !r.finds(m.Written, m.Object) {
			name = r.nameOf(m.Object)
		}
		// The entry of FROM runs from start to end, and its alias follows.
		start, end := first, last
		if m.Form == bind.Windowed || m.Form == bind.Changes {
			start = r.index(m.Call)
			end = r.closing(start + 1)
			if r.is(start-2, "table") && r.is(start-1, "(") {
				start, end = start-2, end+1
			}
		}
		switch {
		case rel.shield != subquery || !subqueries:
			r.replace(first, last, name)
		case m.Form == bind.Changes:
			r.replace(start, end, "(SELECT weir_epoch, weir_diff, "+rel.oldColumns()+" FROM changes("+name+"))")
		case r.is(first-1, "only"):
			r.replace(first-1, last, "(SELECT "+rel.oldColumns()+" FROM "+name+")")
		default:
			r.replace(first, last, "(SELECT "+rel.oldColumns()+" FROM "+name+")")
		}
		r.editAlias(rel, end)
	}
}

// oldColumns returns the select list that gives a relation's columns as the query knows them.
// One that has been dropped can have had no effect on the result, so any value will do for it.
func (rel *relation) oldColumns() string {
	var list []string
	for _, i := range rel.Shown {
		if c := rel.Object.Columns[i]; c.Hidden {
			list = append(list, aliased("NULL::"+c.Type.String(), "", rel.Columns[i]))
		} else {
			list = append(list, aliased(function.QuoteIdentifier(c.Name), c.Name, rel.Columns[i]))
		}
	}
	return strings.Join(list, ", ")
}

// editAlias gives the entry of FROM that ends at a token the alias that it needs.
func (r *restatement) editAlias(rel *relation, end int) {
	alias := " AS " + function.QuoteIdentifier(rel.name)
	if rel.shield != aliasList {
		if rel.needsAlias {
			r.append(end, alias)
		}
		return
	}
	// A list of columns can only follow FOR SYSTEM_TIME, while a bare alias may also come before it.
	if r.is(end+1, "for") && r.is(end+2, "system_time") {
		end = r.index(rel.SystemTimeEnd)
	}
	if rel.Alias != nil {
		last := end + 1
		if r.is(last, "as") {
			last++
		}
		if len(rel.Alias.Colnames) > 0 {
			last = r.closing(last + 1)
		}
		r.remove(end+1, last)
		end = last
	}
	if r.is(end+1, "for") && r.is(end+2, "system_time") {
		end = r.index(rel.SystemTimeEnd)
	}
	r.append(end, alias+" ("+quoteAll(r.aliasList(rel))+")")
}

// aliasList returns a name for each of a relation's present columns: the one that the query knows it by, if any.
func (r *restatement) aliasList(rel *relation) []string {
	var list, known []string
	if rel.Form == bind.Changes {
		known = []string{"weir_epoch", "weir_diff"}
	}
	marks := len(known)
	for _, i := range rel.Shown {
		known = append(known, rel.Columns[i])
	}
	for i, name := range rel.Alias.GetColnames() {
		known[i] = name.GetString_().GetSval()
	}
	list = append(list, known[:marks]...)
	for _, column := range rel.present {
		name := rel.Object.Columns[column].Name
		if i := slices.Index(rel.Shown, column); i >= 0 {
			name = known[marks+i]
		} else if r.keepColumns || slices.Contains(known, name) {
			name = r.unusedName(name, column+1)
		}
		list = append(list, name)
	}
	return list
}

// editLiterals gives each regclass literal its relation's present name.
func (r *restatement) editLiterals() {
	for location, written := range r.old.Literals {
		o := r.today.Catalog.Get(r.binding.Names[written])
		if o == nil || location < 0 {
			continue
		}
		i := r.index(location)
		if name := r.nameOf(o); r.isString(i) && name != written {
			r.replace(i, i, function.QuoteLiteral(name))
		}
	}
}
