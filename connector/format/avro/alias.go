package avro

import (
	"slices"
	"sync"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/sql"
)

// followAliases renames the fields of a record that are columns, or fields of composite columns, under an earlier or a later name.
// The earlier names are the field's own aliases, and the later ones are in the subject's newest schema.
func (d *parser) followAliases(record *Type, suffix string) (*Type, error) {
	if d.rowOf(record) != record {
		return record, nil
	}
	fields := d.Fields()
	if suffix == "-key" {
		fields = d.KeyFields()
	}
	wanted := make([]sql.Field, len(fields))
	for i, f := range fields {
		wanted[i] = sql.Field{Name: f.Name(), Type: f.Type()}
	}
	newest := sync.OnceValues(func() (*Type, error) { return d.registry.AwaitLatest(d.ctx, d.Spec().Stream+suffix) })
	return renameFields(record, wanted, newest)
}

// renameFields is followAliases for one record and those within it. newest gives its place in the newest schema, which may be nil.
func renameFields(record *Type, wanted []sql.Field, newest func() (*Type, error)) (_ *Type, err error) {
	renamed := *record
	renamed.Fields = slices.Clone(record.Fields)
	// fills has the position of the wanted field that each of the record's fills, or -1.
	fills, filled := make([]int, len(record.Fields)), map[int]bool{}
	for i, f := range record.Fields {
		fills[i] = decode.Closest(wanted, f.Name)
		filled[fills[i]] = true
	}
	delete(filled, -1)
	for i := range renamed.Fields {
		f := &renamed.Fields[i]
		written := f.Name
		if fills[i] < 0 && len(filled) < len(wanted) {
			latest, err := newest()
			if err != nil {
				return nil, err
			}
			fills[i] = f.rename(slices.Concat(f.Aliases, latest.NamesOf(written)), wanted, filled)
		}
		if fills[i] < 0 || !wanted[fills[i]].Type.Elem().IsComposite() {
			continue
		}
		f.Type, err = renameWithin(f.Type, wanted[fills[i]].Type.Elem().Fields(), func() (*Type, error) {
			latest, err := newest()
			return latest.recordsUnder(written), err
		})
		if err != nil {
			return nil, err
		}
	}
	return &renamed, nil
}

// rename gives f the first of some names that fits a wanted field which nothing fills. It returns that field's position, or -1.
func (f *Field) rename(names []string, wanted []sql.Field, filled map[int]bool) int {
	for _, name := range names {
		if i := decode.Closest(wanted, name); i >= 0 && !filled[i] {
			f.Name, f.key, filled[i] = name, memberKey(name), true
			return i
		}
	}
	return -1
}

// renameWithin is renameFields for the records of any type.
func renameWithin(t *Type, wanted []sql.Field, newest func() (*Type, error)) (_ *Type, err error) {
	renamed := *t
	switch t.Kind {
	case "record":
		return renameFields(t, wanted, newest)
	case "array":
		renamed.Element, err = renameWithin(t.Element, wanted, newest)
	case "union":
		renamed.Branches = slices.Clone(t.Branches)
		for i := 0; i < len(t.Branches) && err == nil; i++ {
			renamed.Branches[i], err = renameWithin(t.Branches[i], wanted, newest)
		}
	}
	return &renamed, err
}

// recordsUnder returns a union of the records within the fields that have a name or an alias. t may be nil.
func (t *Type) recordsUnder(name string) *Type {
	found := &Type{Kind: "union"}
	for _, record := range t.records() {
		for _, f := range record.Fields {
			if f.Name == name || slices.Contains(f.Aliases, name) {
				found.Branches = append(found.Branches, f.Type.records()...)
			}
		}
	}
	return found
}

// records returns t if it is a record, and else those that it is an array or a union of. t may be nil.
func (t *Type) records() (records []*Type) {
	switch {
	case t == nil:
		return nil
	case t.Kind == "record":
		return []*Type{t}
	case t.Kind == "array":
		return t.Element.records()
	}
	for _, branch := range t.Branches {
		records = append(records, branch.records()...)
	}
	return records
}
