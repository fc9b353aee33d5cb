package restate

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/planner/internal/bind"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// editTypes gives user-defined types, and the labels of enums, their present names.
func (r *restatement) editTypes() {
	for location, label := range r.binding.Labels {
		if i := r.index(location); r.isString(i) {
			r.replace(i, i, function.QuoteLiteral(label))
		}
	}
	for location, t := range r.old.Tried {
		last := r.closing(r.endOfName(r.index(location))+1) - 1
		if r.isString(last) && !r.stillMeans(strings.Trim(r.between(last, last), "'"), t) {
			r.replace(last, last, function.QuoteLiteral(r.typeName(t)))
		}
	}
	for location, t := range r.old.Types {
		first := r.index(location)
		last := r.endOfName(first)
		if t.IsStruct() {
			end, err := parser.StructEnd(r.source, int(location))
			if err != nil {
				continue
			}
			last = r.index(int32(end)) - 1
		}
		if !r.stillMeans(r.between(first, last), t) {
			r.replace(first, last, r.typeName(t))
		}
	}
}

// stillMeans reports whether a type's name, as it was written, stands for the same type today.
func (r *restatement) stillMeans(written string, t sql.Type) bool {
	name, err := parser.ParseType(written)
	if err != nil {
		return false
	}
	today, err := bind.Type(r.today.Catalog, name)
	return err == nil && today == t
}

// typeName spells a type so that it means the same under today's search path.
func (r *restatement) typeName(t sql.Type) string {
	for _, name := range []string{t.Spelt(sql.BareName), t.String()} {
		if r.stillMeans(name, t) {
			return name
		}
	}
	return t.Spelt(sql.QualifiedName)
}

// isFormerTypeName reports whether the text calls a type by a name that it no longer has. A cast to it then gives its column another name.
func (r *restatement) isFormerTypeName(name string) bool {
	for location, t := range r.old.Types {
		last := r.endOfName(r.index(location))
		written, err := parser.Words(r.between(last, last))
		if err == nil && slices.Contains(written, name) && t.NamedOID() != 0 && t.Definition().Name != name {
			return true
		}
	}
	return false
}
