package ddl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/access"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/replicate"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

func drop(e *edit.Editor, s *parser.Drop) error {
	switch s.Kind {
	case parser.Schema:
		return dropSchemas(e, s)
	case parser.Role:
		return access.DropRoles(e, s)
	case parser.Database:
		return sql.Unsupported("DROP DATABASE")
	default:
		return dropObjects(e, s)
	}
}

func dropObjects(e *edit.Editor, s *parser.Drop) error {
	var targets []*catalog.Object
	for _, name := range s.Names {
		o, err := e.Owned(s.Kind, name, s.IfExists)
		if refusal, refused := errors.AsType[*sql.Error](err); refused && s.Kind == parser.Type && refusal.Code == sql.WrongObjectType {
			return sql.Errorf(sql.DependentObjectsStillExist, "cannot drop type %s because a relation or the database system requires it", name)
		}
		if err != nil {
			return err
		}
		if o == nil {
			continue
		}
		if o.Constraint {
			return sql.Errorf(sql.DependentObjectsStillExist, "cannot drop index %s because constraint %[1]s on table %s requires it",
				o.Name, e.Get(o.On).Name).WithHint("You can drop the constraint instead.")
		}
		if column := identityColumn(e.Catalog, o); column != "" {
			return sql.Errorf(sql.DependentObjectsStillExist, "cannot drop sequence %s because column %s of table %s requires it",
				o.Name, column, e.Get(o.On).Name).WithHint("You can drop the column's identity instead.")
		}
		targets = append(targets, o)
	}
	if len(targets) == 1 {
		return remove(e, edit.Describe(targets[0]), targets, nil, s.Cascade)
	}
	return remove(e, "", targets, nil, s.Cascade)
}

// A dependant is an object that must go because another does.
type dependant struct {
	*catalog.Object
	on string
}

// remove drops targets with their indexes and sequences. The given dependants,
// and all that depend on any of these, go too if cascade allows. what names the
// cause in messages.
func remove(e *edit.Editor, what string, targets []*catalog.Object, dependants []dependant, cascade bool) error {
	doomed := slices.Clone(targets)
	for _, d := range dependants {
		doomed = append(doomed, d.Object)
	}
	for _, o := range doomed {
		e.Catalog.Remove(o.ID)
	}
	types := &typeDrop{editor: e}
	for i := 0; i < len(doomed); i++ {
		for _, o := range slices.Concat(e.Parts(doomed[i].ID), e.Catalog.Users(doomed[i]), types.wholeUsers(doomed[i])) {
			if e.Catalog.Get(o.ID) == nil {
				continue
			}
			e.Catalog.Remove(o.ID)
			if doomed = append(doomed, o); o.On != doomed[i].ID {
				dependants = append(dependants, dependant{o, edit.Describe(doomed[i])})
			}
		}
	}
	for _, o := range doomed {
		replicate.Abandon(e.Catalog, o)
	}
	losses, err := types.dropParts(doomed, cascade)
	if err != nil {
		return err
	}
	for _, d := range dependants {
		losses = append(losses, loss{edit.Describe(d.Object), d.on})
	}
	calls, err := dropCalls(e, doomed, cascade)
	if err != nil {
		return err
	}
	return allowLosses(e, what, slices.Concat(losses, dropDraws(e, doomed), calls), cascade)
}

// dropDraws removes the defaults and checks that draw on the given objects.
func dropDraws(e *edit.Editor, gone []*catalog.Object) (losses []loss) {
	for _, t := range drawingOn(e.Catalog, gone) {
		t = t.Clone()
		lose := func(what string, stored *expr.Expr) bool {
			used := mentions(stored, gone)
			if used != nil {
				losses = append(losses, loss{what + edit.Describe(t), edit.Describe(used)})
			}
			return used != nil
		}
		for i, c := range t.Columns {
			if lose("default value for column "+c.Name+" of ", c.Default) {
				t.Columns[i].Default, t.Columns[i].DefaultText, t.Columns[i].Identity = nil, "", ""
			}
		}
		t.Checks = slices.DeleteFunc(t.Checks, func(c catalog.Check) bool { return lose("constraint "+c.Name+" on ", c.Condition) })
		e.Put(t)
	}
	return losses
}

// drawingOn returns the tables that have a default or a check which draws on any of some objects, in order of id.
func drawingOn(c *catalog.Catalog, objects []*catalog.Object) []*catalog.Object {
	var tables []*catalog.Object
	for _, o := range objects {
		draws := func(stored *expr.Expr) bool { return mentions(stored, []*catalog.Object{o}) != nil }
		for _, t := range c.Mentioners(o.ID) {
			if t.Kind == catalog.Table && slices.ContainsFunc(t.Expressions(), draws) {
				tables = append(tables, t)
			}
		}
	}
	slices.SortFunc(tables, func(a, b *catalog.Object) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Compact(tables)
}

// A loss is something that a drop takes with it, and what it depended on.
type loss struct{ what, on string }

// allowLosses refuses losses without CASCADE, and otherwise reports them.
func allowLosses(e *edit.Editor, what string, losses []loss, cascade bool) error {
	if len(losses) == 0 {
		return nil
	}
	lines := make([]string, len(losses))
	for i, l := range losses {
		if lines[i] = "drop cascades to " + l.what; !cascade {
			lines[i] = fmt.Sprintf("%s depends on %s", l.what, l.on)
		}
	}
	detail := strings.Join(lines, "\n")
	switch {
	case !cascade:
		refusal := sql.Errorf(sql.DependentObjectsStillExist, "cannot drop %s because other objects depend on it", what)
		if what == "" {
			refusal.Message = "cannot drop desired object(s) because other objects depend on them"
		}
		return refusal.WithDetail("%s", detail).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
	case len(losses) == 1:
		e.Notice(sql.SuccessfulCompletion, "%s", detail)
	default:
		e.Notice(sql.SuccessfulCompletion, "drop cascades to %d other objects", len(losses))
		e.Notices[len(e.Notices)-1].Detail = detail
	}
	return nil
}
