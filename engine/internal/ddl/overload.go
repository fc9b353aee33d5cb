package ddl

import (
	"reflect"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/sql"
)

// checkOverloads comes after each edit. A stored call keeps its function whatever overloads follow, but a dump must write
// it as a text that chooses the same one. So an overload is refused if no such text would be left.
func checkOverloads(r *Runner, e *edit.Editor, before *catalog.Catalog) error {
	for _, id := range e.Catalog.Changed(before) {
		was, f := before.Get(id), e.Catalog.Get(id)
		if f == nil || f.Kind != catalog.Function || was != nil && takesSameCalls(was, f) {
			continue
		}
		for _, caller := range overloadedCallers(e.Catalog, f) {
			old := before.Get(caller.ID)
			if old == nil || definition.Check(e.Catalog, caller) == nil || definition.Check(before, old) != nil {
				continue
			}
			refusal := sql.Errorf(sql.DependentObjectsStillExist, "%s would make a call in %s ambiguous", edit.Describe(f), edit.Describe(caller)).
				WithDetail("No cast would rule the function out, so the call could be neither shown nor dumped.").
				WithHint("Give the function another name, or replace or drop %s first.", caller.Name)
			if r.broken == nil || caller.Query == "" {
				return refusal
			}
			r.broken[caller.ID] = refusal
		}
	}
	return nil
}

func takesSameCalls(was, now *catalog.Object) bool {
	return was.Schema == now.Schema && was.Name == now.Name && reflect.DeepEqual(was.Routine.Parameters, now.Routine.Parameters)
}

// overloadedCallers returns the lasting objects that may call a function's name, if that also means something else in its schema.
func overloadedCallers(c *catalog.Catalog, f *catalog.Object) (callers []*catalog.Object) {
	if t := c.FindOfKind(catalog.Type, f.Schema, f.Name); t != nil {
		callers = c.TypeUsers()[t.ID] // A cast can be written as a call.
	}
	if overloads := c.Overloads([]string{f.Schema}, f.Name).All(); len(overloads) > 1 {
		callers = append(callers, callersOf(c, overloads)...)
		for _, overload := range overloads {
			callers = append(callers, c.Dependants(overload.ID)...)
		}
	}
	return slices.DeleteFunc(callers, (*catalog.Object).IsTemporary)
}
