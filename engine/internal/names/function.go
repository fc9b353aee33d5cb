package names

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// Functions returns the functions that users have made and that a name can mean.
func (r Resolver) Functions(name parser.Name) (catalog.Overloads, error) {
	if err := r.CheckDatabase(name); err != nil {
		return catalog.Overloads{}, err
	}
	if name.Schema == "" {
		// As in PostgreSQL, a temporary function is found only with its schema.
		return r.Catalog.Overloads(slices.DeleteFunc(r.Schemas(), catalog.IsTempSchema), name.Name), nil
	}
	if catalog.IsSystemSchema(name.Schema) {
		return catalog.Overloads{}, nil
	}
	schema, err := r.Schema(name.Schema)
	if err != nil {
		return catalog.Overloads{}, err
	}
	return r.Catalog.Overloads([]string{schema.Name}, name.Name), r.CheckSchema(schema, catalog.Usage)
}

// Function finds the function that a statement names. Without a signature, the name must be that of only one.
func (r Resolver) Function(name parser.Name) (*catalog.Object, error) {
	found, err := r.Functions(name)
	if err != nil {
		return nil, err
	}
	all := found.All()
	if name.Signature == nil {
		switch {
		case len(all) == 0:
			return nil, sql.Errorf(sql.UndefinedFunction, "could not find a function named %q", name)
		case slices.ContainsFunc(all, func(f *catalog.Object) bool { return f.UniqueName() != all[0].UniqueName() }):
			return nil, sql.Errorf(sql.AmbiguousFunction, "function name %q is not unique", name).
				WithHint("Specify the argument list to select the function unambiguously.")
		}
		return all[0], nil
	}
	types, err := planner.Planner{Catalog: r}.InputTypes(name.Signature)
	if err != nil {
		return nil, err
	}
	wanted := catalog.Signature(name.Name, types)
	if i := slices.IndexFunc(all, func(f *catalog.Object) bool { return f.UniqueName() == wanted }); i >= 0 {
		return all[i], nil
	}
	return nil, sql.Errorf(sql.UndefinedFunction, "function %s does not exist", strings.ReplaceAll(catalog.Signature(name.String(), types), ",", ", "))
}

// checkCall refuses a role that may not call a function, or read what its body does.
func (r Resolver) checkCall(f *catalog.Object, checked map[use]bool) error {
	if err := r.Check(f, catalog.Execute); err != nil || checked[use{f.ID, r.Role}] {
		return err
	}
	checked[use{f.ID, r.Role}] = true
	return r.checkReads(f.Routine.Reads, r.Role, checked)
}
