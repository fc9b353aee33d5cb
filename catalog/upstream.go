package catalog

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
)

// An Upstream ties a table to the one in another database that it replicates. It is replaced, never changed.
type Upstream struct {
	// Source is the source that reads that database's log.
	Source ID     `json:"source"`
	Schema string `json:"schema"`
	Table  string `json:"table"`
	// AllColumns says that the table was declared with (*), and so gains the columns that are added upstream.
	AllColumns bool `json:"allColumns,omitempty"`
	// Shape is the upstream table as it was last seen.
	Shape Shape `json:"shape"`
	// Copy says whether the table waits for a snapshot.
	Copy CopyNeed `json:"copy,omitempty"`
	// Fault, unless nil, has stopped the table until it is resynced.
	Fault *sql.Error `json:"fault,omitempty"`
}

// Unreadable returns the error that reads of a replicated table, and of all that is computed from it, must fail with.
// It is nil if the table agrees with the others of its source, or is not replicated.
func (o *Object) Unreadable() *sql.Error {
	switch u := o.Upstream; {
	case u == nil:
		return nil
	case u.Fault != nil:
		return u.Fault.WithHint("%s", strings.TrimSpace(u.Fault.Hint+" ALTER TABLE "+o.SQLName()+" RESYNC copies it again."))
	case u.Copy == CopyToFill:
		return sql.Errorf(sql.ObjectNotInPrerequisiteState, "table %q is still being copied from %s.%s", o.Name, u.Schema, u.Table).
			WithHint("FLUSH waits until it is complete.")
	default:
		return nil
	}
}

// roomyPrecision is the most that other systems take of a decimal.
const roomyPrecision = 38

// MaintainedType returns the type that the plan of a view or sink reads a column as. A replicated table's strings
// and numerics are read with room to spare, so that the upstream can lengthen them while those plans run.
func (o *Object) MaintainedType(column int) sql.Type {
	t := o.Columns[column].Type
	switch {
	case o.Upstream == nil:
	case t.Is(sql.Varchar):
		return t.Base()
	case t.Is(sql.Numeric):
		if precision, scale, limited := t.PrecisionScale(); limited && precision < roomyPrecision {
			t, _ = t.Base().WithModifiers(roomyPrecision, int32(scale)) // Any scale goes with any precision.
		}
	}
	return t
}

// A CopyNeed says why a replicated table waits for a snapshot, and so what happens meanwhile. The values are stored.
type CopyNeed string

// The needs.
const (
	// NoCopy is that of a table which follows the log.
	NoCopy CopyNeed = ""
	// CopyToRefresh lets the table go on following the log.
	CopyToRefresh CopyNeed = "refresh"
	// CopyToCatchUp is for a table whose rows are right as of the source's position, and which cannot follow
	// the log from there. The source's other tables wait with it, so that all of them go on agreeing.
	CopyToCatchUp CopyNeed = "catch up"
	// CopyToFill is for a table that is new, or has missed changes. It cannot be read, and the other tables go on.
	CopyToFill CopyNeed = "fill"
)

// A Shape describes a table of another database.
type Shape struct {
	// Columns is in that database's order.
	Columns []ShapeColumn `json:"columns"`
	// Key names the columns by which the log identifies a row. If it is empty, the log has the whole of each old row.
	Key []string `json:"key,omitempty"`
	// State holds whatever else the driver needs to notice a change of the table. Only the driver reads it.
	State json.RawMessage `json:"state,omitempty"`
}

// A ShapeColumn is one column of a Shape.
type ShapeColumn struct {
	Name string `json:"name"`
	// Number, unless zero, tells the column from a later one of the same name.
	Number int `json:"number,omitempty"`
	// Type is the nearest of Weir's that holds every value, which is text if there is no other.
	Type sql.Type `json:"type"`
	// Native is the type as the database spells it.
	Native string `json:"native"`
}

// Column returns the column with a name, or nil.
func (s *Shape) Column(name string) *ShapeColumn {
	i := slices.IndexFunc(s.Columns, func(c ShapeColumn) bool { return c.Name == name })
	if i < 0 {
		return nil
	}
	return &s.Columns[i]
}
