package schema

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/connector/mysqlcdc/internal/column"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/ddl"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

// A Change is an effect of a statement in the log. The name of its table is folded.
type Change struct {
	ddl.Effect
	Transaction gtid.ID
}

// Hits reports whether the change is one of the table with a folded name.
func (c Change) Hits(name upstream.Name) bool {
	return (c.Table.Schema == "" || c.Table.Schema == name.Schema) && (c.Table.Table == "" || c.Table.Table == name.Table)
}

// A Replica is a table as the engine has it.
type Replica struct {
	*upstream.Table
	*State
	// Folded is the table's folded name.
	Folded upstream.Name
}

// Concerns reports whether a change calls for a new look at the table. The log itself says all there is of a truncation.
func (r *Replica) Concerns(c Change) bool {
	if c.Action == ddl.Truncate || r.Revised.Has(c.Transaction) {
		return false
	}
	return c.Hits(r.Folded) || r.disturbsCascade(c)
}

// disturbsCascade reports whether a change of another table may alter which changes are passed on to this one.
func (r *Replica) disturbsCascade(c Change) bool {
	return slices.ContainsFunc(r.Cascades, func(cascade Cascade) bool {
		return c.Hits(cascade.Table) && (c.Column == "" || slices.Contains(cascade.Columns, strings.ToLower(c.Column)))
	})
}

// held returns the type in which the replica has a column, if it has the column at all.
func (r *Replica) held(name string) (_ sql.Type, ok bool) {
	i := slices.IndexFunc(r.Table.Columns, func(c upstream.Column) bool { return c.Name != "" && strings.EqualFold(c.Name, name) })
	if i < 0 {
		return sql.Type{}, false
	}
	return r.Table.Columns[i].Type, true
}

// Judge compares a replica's definition with a newer description, which was read after the transactions at.
// The changes are those in the log between the two. The revision has at least the given doubt, and no index.
//
// A value is trusted only if one clause accounts for its column's difference. The two definitions alone would not show
// that a column was dropped and added again, or narrowed and widened again.
func (r *Replica) Judge(now *Description, at gtid.Set, changes []Change, doubt upstream.Doubt) upstream.Revision {
	j := judgement{Replica: r, now: now, doubt: doubt, byColumn: map[string][]Change{}, added: map[string]gtid.ID{}}
	for _, c := range changes {
		if !r.Concerns(c) {
			continue
		}
		if refusal := j.note(c); refusal != nil {
			return upstream.Revision{Refusal: refusal}
		}
	}
	if refusal := j.refusal(); refusal != nil {
		return upstream.Revision{Refusal: refusal}
	}
	j.compareColumns()
	if !slices.EqualFunc(r.Cascades, now.Cascades, Cascade.equal) {
		j.doubt = upstream.AllValues
	}
	state := NewState(now.Definition, at)
	if j.doubt != upstream.AllValues {
		state.Described, state.Added = r.Described, j.added
	}
	return upstream.Revision{Shape: state.Shape(), Doubt: j.doubt}
}

// A judgement is the work of one call of Judge.
type judgement struct {
	*Replica
	now   *Description
	doubt upstream.Doubt
	// byColumn has the changes of each column, by its name in lower case.
	byColumn map[string][]Change
	added    map[string]gtid.ID
}

// note takes in one change, or says why it cannot be followed.
func (j *judgement) note(c Change) *sql.Error {
	own := c.Hits(j.Folded)
	if own && c.Action == ddl.Drop {
		return sql.Errorf(sql.UndefinedTable, "table %s has been dropped in MySQL", j.Name)
	}
	if _, held := j.held(c.Column); own && held && c.Action == ddl.RenameColumn {
		return sql.Errorf(sql.FeatureNotSupported, "column %q of table %s has been renamed to %q in MySQL", c.Column, j.Name, c.NewName)
	}
	switch {
	case c.Action == ddl.DropConstraint:
	case !own, c.Column == "":
		j.doubt = upstream.AllValues
	case c.Action == ddl.RenameColumn:
		j.noteOfColumn(c.Column, c)
		j.noteOfColumn(c.NewName, c)
	default:
		j.noteOfColumn(c.Column, c)
	}
	return nil
}

func (j *judgement) noteOfColumn(name string, c Change) {
	name = strings.ToLower(name)
	j.byColumn[name] = append(j.byColumn[name], c)
}

func (j *judgement) changesOf(name string) []Change { return j.byColumn[strings.ToLower(name)] }

// only returns the change of a column if it has exactly one, and that has one of some actions.
func (j *judgement) only(name string, actions ...ddl.Action) (_ Change, ok bool) {
	changes := j.changesOf(name)
	if len(changes) != 1 {
		return Change{}, false
	}
	return changes[0], slices.Contains(actions, changes[0].Action)
}

// refusal says why the new definition cannot be followed, if it cannot.
func (j *judgement) refusal() *sql.Error {
	if j.now.Fault != nil {
		return j.now.Fault
	}
	if !slices.Equal(j.Key, j.now.Key) {
		return sql.Errorf(sql.FeatureNotSupported, "the primary key of table %s has changed in MySQL, from (%s) to (%s)",
			j.Name, strings.Join(j.Key, ", "), strings.Join(j.now.Key, ", "))
	}
	// Where another table has taken this one's place, no statement tells a renamed column from two different ones.
	var gone, come string
	for _, old := range j.State.Columns {
		_, held := j.held(old.Name)
		dropped := slices.ContainsFunc(j.changesOf(old.Name), func(c Change) bool { return c.Action == ddl.DropColumn })
		if held && !dropped && j.now.Column(old.Name) == nil {
			gone = old.Name
		}
	}
	for _, c := range j.now.Columns {
		_, added := j.only(c.Name, ddl.AddEmptyColumn, ddl.AddFilledColumn)
		if !added && j.Column(c.Name) == nil {
			come = c.Name
		}
	}
	if gone != "" && come != "" {
		return sql.Errorf(sql.FeatureNotSupported, "column %q of table %s is gone in MySQL, and may have been renamed to %q", gone, j.Name, come)
	}
	return nil
}

func (j *judgement) compareColumns() {
	for i := range j.now.Columns {
		now := &j.now.Columns[i]
		if old := j.Column(now.Name); old != nil {
			j.doubt = max(j.doubt, j.doubtOfKept(old, now))
		} else {
			j.doubt = max(j.doubt, j.doubtOfAdded(now))
		}
	}
	for _, old := range j.State.Columns {
		if j.now.Column(old.Name) == nil && len(j.changesOf(old.Name)) == 0 {
			j.doubt = upstream.AllValues
		}
	}
}

func (j *judgement) doubtOfKept(old, now *column.Column) upstream.Doubt {
	if by, ok := j.Added[now.Name]; ok {
		j.added[now.Name] = by
	}
	changes := j.changesOf(now.Name)
	if (len(changes) == 0 && *old != *now) || j.DependsOnZone(old) != j.now.DependsOnZone(now) {
		return upstream.AllValues
	}
	held, isHeld := j.held(now.Name)
	if !isHeld {
		return upstream.NoValues
	}
	if j.dependsOnChanged(now) {
		return upstream.AllValues
	}
	if _, modified := j.only(now.Name, ddl.ModifyColumn); len(changes) == 0 || (modified && column.Keeps(old, now, held)) {
		return upstream.NoValues
	}
	return upstream.AllValues
}

// dependsOnChanged reports whether a generated column may have been computed anew from one that was changed.
// It may do so by way of other generated columns, so all their expressions count.
func (j *judgement) dependsOnChanged(c *column.Column) bool {
	if c.Expression == "" {
		return false
	}
	for _, generated := range j.State.Columns {
		for name := range j.byColumn {
			if strings.Contains(strings.ToLower(generated.Expression), name) {
				return true
			}
		}
	}
	return false
}

func (j *judgement) doubtOfAdded(c *column.Column) upstream.Doubt {
	change, added := j.only(c.Name, ddl.AddEmptyColumn, ddl.AddFilledColumn)
	if !added {
		return upstream.AllValues
	}
	j.added[c.Name] = change.Transaction
	if (change.Action == ddl.AddEmptyColumn && c.Nullable) || j.now.DependsOnZone(c) {
		return upstream.NoValues
	}
	return upstream.AddedValues
}
