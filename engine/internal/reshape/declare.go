package reshape

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
)

// Declare completes a new table that has its Upstream, and the columns that were listed for it, if any were.
// It is given all columns otherwise, and the upstream table's key. key names the columns of a declared primary key.
func Declare(t *catalog.Object, key []string) error {
	shape := &t.Upstream.Shape
	if t.Upstream.AllColumns {
		for _, c := range shape.Columns {
			t.Columns = append(t.Columns, catalog.Column{Name: c.Name, Type: c.Type})
		}
	}
	if len(t.Columns) == 0 || len(t.Columns) > MaxColumns {
		return sql.Unsupported("replicating %s, which has %d columns,", NameOf(t), len(t.Columns))
	}
	for _, c := range t.Columns {
		if err := checkDeclared(t, c); err != nil {
			return err
		}
	}
	if key != nil && !sameNames(key, shape.Key) {
		return sql.Errorf(sql.InvalidTableDefinition, "the primary key must be that of %s, which %s", NameOf(t), describeKey(shape.Key)).
			WithHint("Leave the primary key out, and the table takes the upstream table's.")
	}
	return giveKey(t)
}

func checkDeclared(t *catalog.Object, c catalog.Column) error {
	shape := &t.Upstream.Shape
	found := shape.Column(c.Name)
	if found == nil {
		names := make([]string, len(shape.Columns))
		for i, other := range shape.Columns {
			names[i] = other.Name
		}
		return sql.Errorf(sql.UndefinedColumn, "%s has no column %q that can be replicated", NameOf(t), c.Name).
			WithDetail("Its columns are %s.", strings.Join(names, ", "))
	}
	if !neverRounds(c.Type, found.Type) {
		return sql.Errorf(sql.DatatypeMismatch, "column %q is of type %s, which cannot hold the %s that it is in %s", c.Name, c.Type, found.Native, NameOf(t)).
			WithHint("Declare it as %s, or as text.", found.Type)
	}
	return nil
}

// giveKey gives a table the key of its shape. Without one it is a multiset, whose Key only serves to find a row.
func giveKey(t *catalog.Object) error {
	shape := &t.Upstream.Shape
	t.Key, t.Unique, t.PrimaryKey = nil, len(shape.Key) > 0, ""
	if !t.Unique {
		t.Key = t.Visible()
		return nil
	}
	t.PrimaryKey = t.Name + "_pkey"
	for _, name := range shape.Key {
		i := t.Column(name)
		if i < 0 {
			return sql.Errorf(sql.InvalidTableDefinition, "the columns must include %q, which is in the key of %s", name, NameOf(t))
		}
		t.Key, t.Columns[i].NotNull = append(t.Key, i), true
	}
	return nil
}

// keyNames returns the names of the columns that identify a replicated table's rows.
func keyNames(t *catalog.Object) (names []string) {
	if !t.Unique {
		return nil
	}
	for _, i := range t.Key {
		names = append(names, t.Columns[i].Name)
	}
	return names
}

func sameNames(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func describeKey(key []string) string {
	if len(key) == 0 {
		return "has no key"
	}
	return "is keyed by (" + strings.Join(key, ", ") + ")"
}
