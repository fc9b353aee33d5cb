package pgcatalog

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/inventory"
	"github.com/weirdb/weir/sql/parser"
)

// isPortable reports whether a session is to see the objects as PostgreSQL could make them.
func isPortable(session function.Session) bool {
	mode, _ := session.Setting("portable_catalog")
	application, _ := session.Setting("application_name")
	return mode == "on" || mode == "auto" && application == "pg_dump"
}

// A translator turns objects into those that PostgreSQL can make and fill with the same rows.
//
// A view that PostgreSQL cannot compute becomes a table if it keeps rows, so that a dump has them. If it
// keeps none it becomes a foreign table, as a source is. Reading one of those in PostgreSQL fails.
type translator struct {
	catalog  *catalog.Catalog
	registry *system.Registry
	done     map[catalog.ID]*catalog.Object
}

// portableObjects returns the translation of every relation that users have made.
func portableObjects(c *catalog.Catalog, registry *system.Registry) []*catalog.Object {
	t := translator{catalog: c, registry: registry, done: map[catalog.ID]*catalog.Object{}}
	objects := c.All()
	for i, o := range objects {
		objects[i] = t.translate(o)
	}
	return objects
}

func (t translator) translate(o *catalog.Object) *catalog.Object {
	if done := t.done[o.ID]; done != nil {
		return done
	}
	portable := o.Clone()
	t.done[o.ID] = portable
	portable.Options = nil
	switch {
	case o.Kind == catalog.View && !t.canDefine(o):
		portable.Kind, portable.Query = catalog.Source, ""
	case o.Kind == catalog.MaterializedView && !t.canRefresh(o):
		portable.Kind, portable.Query = catalog.Table, ""
	case o.Kind == catalog.Source:
		portable.PrimaryKey = ""
	}
	for i, c := range o.Columns {
		if c.ProcessingTime || c.Computed != nil && !canGenerate(o, c) {
			column := &portable.Columns[i]
			column.Computed, column.ProcessingTime, column.DefaultText = nil, false, ""
		}
	}
	dropStructs(portable)
	switch {
	case o.IsComputed(): // pg_dump reads only its definition, which goes by names.
	case o.Kind == catalog.Index:
		reorder(portable, t.catalog.Get(o.On).Order)
	default:
		reorder(portable, o.Order)
	}
	if o.Kind == catalog.View && portable.Kind == catalog.View {
		portable.Options = o.Options // A plain view has only PostgreSQL's.
	}
	return portable
}

// reorder moves the columns of a replicated table, or of an index on one, into the order in which they are shown.
func reorder(o *catalog.Object, order []int) {
	if order == nil {
		return
	}
	columns, key := o.Columns, o.Key
	o.Columns, o.Key, o.Order = nil, nil, nil
	for _, position := range order {
		o.Columns = append(o.Columns, columns[position])
	}
	for _, position := range key {
		o.Key = append(o.Key, slices.Index(order, position))
	}
}

// outline describes a view's query. One that cannot be read is none of PostgreSQL's.
func outline(view *catalog.Object) parser.Outline {
	query, err := parser.ParseQuery(view.Query)
	if err != nil {
		return parser.Outline{Streaming: true}
	}
	return query.Outline()
}

// canDefine reports whether PostgreSQL accepts the query of a view or function.
func (t translator) canDefine(view *catalog.Object) bool {
	query := outline(view)
	if query.NamesString && !slices.ContainsFunc(t.catalog.All(), isTypeNamedString) {
		return false
	}
	for _, id := range view.Depends {
		f := t.catalog.Get(id)
		if f == nil || f.Kind != catalog.Function {
			continue
		}
		if !t.canDefine(f) {
			return false
		}
		query.Functions = slices.DeleteFunc(query.Functions, func(name string) bool { return name == f.Name || name == f.Routine.Label })
	}
	isOwnRelation := func(id catalog.ID) bool {
		o := t.catalog.Get(id)
		if o == nil {
			o = t.registry.Get(id)
		}
		return o.Schema == catalog.WeirSchema || slices.ContainsFunc(o.Types(), holdsStruct)
	}
	return !query.Streaming && !slices.ContainsFunc(query.Functions, isOwnFunction) && !slices.ContainsFunc(view.Depends, isOwnRelation)
}

func isTypeNamedString(o *catalog.Object) bool {
	_, isType := o.AsType()
	return isType && o.Name == "string"
}

// isOwnFunction reports whether a name is one that PostgreSQL lacks, like TUMBLE, or has only in an extension.
func isOwnFunction(name string) bool {
	_, notType := sql.LookupType(name)
	isBuiltIn := func(f inventory.Function) bool { return !f.InExtension }
	return notType != nil && !slices.ContainsFunc(inventory.Functions(name), isBuiltIn)
}

// canRefresh reports whether running a materialized view's query in PostgreSQL gives the rows that it has.
func (t translator) canRefresh(view *catalog.Object) bool {
	leavesRowsOut := view.Options["on_error"] == "skip" || view.Options[policy.TTL] != ""
	return view.Job == "" && !view.KeptRows && !leavesRowsOut && t.canDefine(view) && t.canReadInputs(view)
}

// canReadInputs reports whether PostgreSQL will have exactly the rows that a view has been computed from.
func (t translator) canReadInputs(view *catalog.Object) bool {
	for _, id := range view.Depends {
		input := t.catalog.Get(id)
		if input == nil {
			return false
		}
		// A view may have left out late rows, and may still count those that have expired.
		if input.Watermark != nil || input.Options[policy.TTL] != "" && !input.RetractsExpired() {
			return false
		}
		kind := t.translate(input).Kind
		if kind == catalog.Source || kind.IsExpanded() && !t.canReadInputs(input) {
			return false
		}
	}
	return true
}

// canGenerate reports whether PostgreSQL accepts a computed column. It is stricter than Weir.
func canGenerate(o *catalog.Object, c catalog.Column) bool {
	// A column that reads another computed one has taken in its expression.
	readsComputed := slices.ContainsFunc(o.Columns, func(other catalog.Column) bool {
		return other.Computed != nil && other.Name != c.Name && strings.Contains(strings.ToLower(c.DefaultText), strings.ToLower(other.Name)) &&
			expr.Contains(c.Computed, func(x *expr.Expr) bool { return expr.Equal(x, other.Computed) })
	})
	return o.Kind == catalog.Table && !readsComputed && expr.IsImmutable(c.Computed) &&
		!expr.Contains(c.Computed, followsSettings)
}

// formattingFunctions lists those that PostgreSQL does not hold immutable, because settings change their results.
var formattingFunctions = strings.Fields(`array_to_json array_to_string concat concat_ws convert_from convert_to format
	json_build_array json_build_object jsonb_build_array jsonb_build_object quote_literal quote_nullable row_to_json
	to_char to_date to_json to_jsonb to_number to_timestamp`)

// followsSettings reports whether a call is one of formattingFunctions, or converts between text and a type whose text form has settings.
func followsSettings(x *expr.Expr) bool {
	s := x.Signature()
	if s == nil {
		return false
	}
	if slices.Contains(formattingFunctions, s.Name) {
		return true
	}
	if !s.IsCast() && s.Name != "||" {
		return false
	}
	types := append(expr.Types(x.Args), x.Type)
	isText := func(t sql.Type) bool { return t.Category() == sql.StringCategory }
	isStyled := func(t sql.Type) bool {
		return t.Array || t.Category() == sql.DatetimeCategory || t.Kind == sql.Interval || function.IsCatalogName(t)
	}
	return slices.ContainsFunc(types, isText) && slices.ContainsFunc(types, isStyled)
}
