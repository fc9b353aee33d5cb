package catalog

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// An ID names an object for life. Clients see it as the object's OID.
type ID = changelog.RelationID

// A Kind says what an object is. The values are stored, and read well in messages.
type Kind string

// The kinds of object.
const (
	Table            Kind = "table" // keeps its rows; written by DML or by its Connector
	Source           Kind = "source"
	View             Kind = "view" // expanded where it is used
	MaterializedView Kind = "materialized view"
	Sink             Kind = "sink"
	Index            Kind = "index"
	Sequence         Kind = "sequence"
	Secret           Kind = "secret"
	Connection       Kind = "connection"
	System           Kind = "system relation"
	// An Arrangement lists a table's keys in another order, for the joins of views. No user can name one.
	Arrangement Kind = "arrangement"
	// An Intermediate holds the rows that one plan of a statement gives to others. No catalog has one.
	Intermediate Kind = "WITH query"
)

// OptionShareJoins set to false makes a view or sink keep its own state for its joins of tables.
const OptionShareJoins = "share_joins"

// OptionCheck is "local" or "cascaded" for a plain view WITH CHECK OPTION.
const OptionCheck = "check_option"

// An Object is an entry of the catalog. It is immutable once in a Catalog.
type Object struct {
	ID     ID     `json:"id"`
	Kind   Kind   `json:"kind"`
	Schema string `json:"schema"`
	Name   string `json:"name"`
	Access
	Comment string `json:"comment,omitempty"`
	// Definition is the statement that made the object, without secrets. It tells a script that is run again what it has
	// done, and is not kept current. In an object of format 1, the ALTERs that were run under that format follow it.
	Definition string `json:"definition,omitempty"`
	// Query is the text of a view's or sink's query.
	Query string `json:"query,omitempty"`

	// Columns lays out the rows. Positions never change: a dropped column stays, hidden.
	// An index has a column for each of its KeyExprs, and then those of the relation that it is on.
	Columns []Column `json:"columns,omitempty"`
	// Order, unless nil, lists the positions of Columns in the order in which they are shown. It is never changed in place.
	Order []int `json:"order,omitempty"`
	// Key lists the columns that stored rows are ordered by. A table without a
	// primary key has a hidden row id here.
	Key []int `json:"key,omitempty"`
	// Unique says that no two rows share a Key. On an index it is a constraint,
	// from which keys that hold a NULL are exempt.
	Unique bool `json:"unique,omitempty"`
	// NullsNotDistinct takes that exemption away.
	NullsNotDistinct bool `json:"nullsNotDistinct,omitempty"`
	// KeyExprs computes the first Columns of an index. It is never changed in place.
	KeyExprs []IndexExpr `json:"keyExprs,omitempty"`
	// Predicate, unless nil, says which rows of its relation an index has.
	Predicate *IndexExpr `json:"predicate,omitempty"`
	// PrimaryKey names the constraint that a table's or unique index's Key stands for, if that is a primary key.
	PrimaryKey string `json:"primaryKey,omitempty"`
	// Constraint marks an index that a UNIQUE or PRIMARY KEY constraint made.
	Constraint bool    `json:"constraint,omitempty"`
	Checks     []Check `json:"checks,omitempty"`
	// OnCommit is that of a temporary table.
	OnCommit CommitAction `json:"onCommit,omitempty"`
	// AppendOnly says that no row is ever retracted.
	AppendOnly bool `json:"appendOnly,omitempty"`
	// Watermark describes the relation's event time, if it has one.
	Watermark *Watermark `json:"watermark,omitempty"`

	// Connector feeds a source or table, or carries a sink's output.
	Connector *Connector `json:"connector,omitempty"`
	// Upstream is nil unless the object is a table that replicates one of another database.
	Upstream *Upstream `json:"upstream,omitempty"`
	// Secret is a secret's value, and Connection holds a connection's options.
	Secret     string             `json:"secret,omitempty"`
	Connection *ConnectionOptions `json:"connection,omitempty"`
	// Lost, unless nil, says why a source that replicates a database cannot go on from its position. Only RESYNC clears it.
	Lost *sql.Error `json:"lost,omitempty"`
	// Paused stops the connector until it is resumed.
	Paused bool `json:"paused,omitempty"`
	// Restored says that the object came from a backup, and that no RESUME has taken it over
	// since. Until then it must change nothing outside the data folder, even when it is dropped.
	Restored bool `json:"restored,omitempty"`
	// Options holds the checked WITH options that are not the connector's.
	Options map[string]string `json:"options,omitempty"`

	// Plan is a materialized view's or sink's physical plan. State is laid out
	// for it, so it is never planned again.
	Plan []byte `json:"plan,omitempty"`
	// Binding fixes what the names in a materialized view's or sink's Query meant. Only the planner reads it. Format 1 stored none.
	Binding []byte `json:"binding,omitempty"`
	// Home, unless zero, is the id under which a view that has been replaced stores its rows and state.
	Home ID `json:"home,omitempty"`
	// Places, if the view has kept operators of one that it replaced, says where each node of Plan has its state.
	Places []Place `json:"places,omitempty"`
	// KeptRows says that a view has rows which an earlier query gave, and its present one would not give again.
	KeptRows bool `json:"keptRows,omitempty"`
	// PlannedRows has the sizes of the inputs that the order of Plan's joins was chosen for. It is never changed in place.
	PlannedRows map[ID]int64 `json:"plannedRows,omitempty"`
	// Job names the Flink job that computes a materialized view. The view then has
	// no Plan, and its Connector reads the job's changelog.
	Job string `json:"job,omitempty"`
	// TimeZone is the zone in which the object's expressions are evaluated.
	TimeZone string `json:"timeZone,omitempty"`
	// On is the relation that owns an index, arrangement or sequence, which is dropped with it.
	On ID `json:"on,omitempty"`
	// Counter holds a sequence's parameters.
	Counter *Counter `json:"counter,omitempty"`
	// Routine describes how a function is called.
	Routine *Routine `json:"routine,omitempty"`
	// Type is the type that a type or domain defines.
	Type sql.Type `json:"type,omitzero"`
	// Depends lists the relations and functions that the definition names.
	Depends []ID `json:"depends,omitempty"`
	// Named lists the relations that a plain view or a function names in a literal, as in nextval('s'). A quoted body does not count.
	Named []ID `json:"named,omitempty"`
}

// A Place names an operator's state for life: by the Home and the position in the plan that it was first filled under.
type Place struct {
	Home   ID  `json:"home"`
	Number int `json:"number"`
}

// A Column describes one column of an object.
type Column struct {
	Name    string   `json:"name"`
	Type    sql.Type `json:"type"`
	NotNull bool     `json:"notNull,omitempty"`
	// Nanoseconds marks a time or timestamp that was declared with more digits than its type keeps, as SQL Server's are.
	Nanoseconds bool `json:"nanoseconds,omitempty"`
	// Inferred marks a column whose type was taken from one file, and that other files must not be rounded to.
	Inferred bool `json:"inferred,omitempty"`
	// Fraction is set in a sink, for a numeric that has no scale. It stays for the life of the sink, as the schema of its files must.
	Fraction Fraction `json:"fraction,omitzero"`
	// Hidden keeps the column from every query: a row id, or a dropped column.
	Hidden bool `json:"hidden,omitempty"`
	// Awaited marks a hidden column of a replicated table that is shown once a snapshot has filled it.
	Awaited bool `json:"awaited,omitempty"`
	// RowID marks the bigint that tells apart the rows of a table with no primary key.
	RowID bool `json:"rowID,omitempty"`
	// Default fills the column when an INSERT leaves it out.
	Default *expr.Expr `json:"default,omitempty"`
	// DefaultText is Default or Computed as it was written.
	DefaultText string `json:"defaultText,omitempty"`
	// Identity is "always" or "by default" for an identity column, whose Default draws from its sequence.
	Identity string `json:"identity,omitempty"`
	// Computed gives the column's value from the row's other columns.
	Computed *expr.Expr `json:"computed,omitempty"`
	// ProcessingTime marks a column that holds the time of the row's step.
	ProcessingTime bool `json:"processingTime,omitempty"`
	// Expires marks the column that a relation's ttl is counted from.
	Expires bool `json:"expires,omitempty"`
	// Include names the part of a message that fills the column in place of a
	// field: partition, offset, key, timestamp, header, payload or file.
	Include string `json:"include,omitempty"`
	// Field is the name by which a connector's messages know the column, if that is not Name.
	Field   string `json:"field,omitempty"`
	Comment string `json:"comment,omitempty"`
}

// A Check is a condition that no row of a table makes false.
type Check struct {
	Name      string     `json:"name"`
	Condition *expr.Expr `json:"condition"`
	// Text is Condition as it was written.
	Text string `json:"text"`
	// NotValid says that rows which were written before the check was added may make it false.
	NotValid bool `json:"notValid,omitempty"`
}

// A Counter holds a sequence's parameters.
type Counter struct {
	Type      sql.Type `json:"type"`
	Start     int64    `json:"start"`
	Increment int64    `json:"increment"`
	Min       int64    `json:"min"`
	Max       int64    `json:"max"`
	Cycle     bool     `json:"cycle,omitempty"`
	// Begin, unless nil, is where the transaction that made the sequence left it.
	Begin *Position `json:"begin,omitempty"`
	// Used counts the values that went to existing rows when the sequence was made.
	Used int64 `json:"used,omitempty"`
	// Column is the serial or identity column, of the relation On, that owns the sequence.
	Column int `json:"column,omitempty"`
}

// A Position is where a sequence stands. Value comes next, unless Called says that it has been given.
type Position struct {
	Value  int64 `json:"value"`
	Called bool  `json:"called,omitempty"`
}

// A Watermark describes a relation's event time. A view has only Columns and Lateness.
type Watermark struct {
	// Columns lists the time columns; a source or table has one. The relation
	// has one frontier for each.
	Columns []int `json:"columns"`
	// Delay is how far the watermark trails the latest time, in microseconds.
	Delay int64 `json:"delay,omitempty"`
	// Lateness is how far below the watermark a row is still admitted, in microseconds.
	Lateness int64 `json:"lateness,omitempty"`
}

// A Connector says where messages come from or go, and what is in them.
type Connector struct {
	// Options holds the connector's WITH options, "connector" included, whose value is in lower case.
	Options map[string]string `json:"options"`
	// Format and Encode are in lower case, such as "plain" and "json".
	Format        string            `json:"format,omitempty"`
	Encode        string            `json:"encode,omitempty"`
	EncodeOptions map[string]string `json:"encodeOptions,omitempty"`
	// References says which of Options come from secrets and a connection, and EncodeReferences which of EncodeOptions.
	References       References `json:"references,omitzero"`
	EncodeReferences References `json:"encodeReferences,omitzero"`
	// SchemaFile holds the schema that the option schema.location named when it was last set. Only the format reads it.
	SchemaFile []byte `json:"schemaFile,omitempty"`
	// Start holds the offset at which each partition begins, as resolved at CREATE.
	// A partition that is absent begins at zero.
	Start map[int32]int64 `json:"start,omitempty"`
	// StartLog holds whatever else the driver needs to know of the start. Only the driver reads it.
	StartLog json.RawMessage `json:"startLog,omitempty"`
	// FormerInputs lists the topics or paths that the source has read, and has left for another.
	FormerInputs []string `json:"formerInputs,omitempty"`
	// Changelog lays out the changes that a view's Job writes. The view's columns
	// come first, and the last column says whether a change counts.
	Changelog []Column `json:"changelog,omitempty"`
}

// Name returns the name of the connector's driver.
func (c *Connector) Name() string { return c.Options["connector"] }

// Detached returns a copy of c that has the same options, and refers to no secret or connection.
func (c *Connector) Detached() *Connector {
	detached := *c
	detached.Options = maps.Clone(c.Options)
	detached.EncodeOptions = maps.Clone(c.EncodeOptions)
	detached.References, detached.EncodeReferences = References{}, References{}
	return &detached
}

// SQLName returns the object's name as a statement would have it, with its schema unless that is public.
func (o *Object) SQLName() string {
	if o.Schema == "public" {
		return function.QuoteIdentifier(o.Name)
	}
	return function.QuoteIdentifier(o.Schema) + "." + function.QuoteIdentifier(o.Name)
}

// Stored reports whether the object keeps rows.
func (o *Object) Stored() bool {
	return o.Kind == Table || o.Kind == MaterializedView || o.Kind == Index || o.Kind == Arrangement
}

// StoredAt returns the id under which the object stores its rows and state.
func (o *Object) StoredAt() ID {
	if o.Home != 0 {
		return o.Home
	}
	return o.ID
}

// Place returns where the given node of the object's plan has its state.
func (o *Object) Place(node int) Place {
	if o.Places != nil {
		return o.Places[node]
	}
	return Place{o.StoredAt(), node}
}

// RetractsExpired reports whether a ttl takes rows from the object's dependants.
// They then see it as neither append-only nor having a watermark.
func (o *Object) RetractsExpired() bool {
	return o.Options["ttl"] != "" && o.Options["ttl_retract"] != "false"
}

// Types returns the type of each column, hidden ones included.
func (o *Object) Types() []sql.Type {
	types := make([]sql.Type, len(o.Columns))
	for i, c := range o.Columns {
		types[i] = c.Type
	}
	return types
}

// Visible returns the positions of the columns that are not hidden, in the order in which they are shown.
func (o *Object) Visible() []int {
	if o.Order != nil {
		return slices.DeleteFunc(slices.Clone(o.Order), func(i int) bool { return o.Columns[i].Hidden })
	}
	visible := make([]int, 0, len(o.Columns))
	for i, c := range o.Columns {
		if !c.Hidden {
			visible = append(visible, i)
		}
	}
	return visible
}

// Column returns the position of the visible column with the given name, or -1.
func (o *Object) Column(name string) int {
	return slices.IndexFunc(o.Columns, func(c Column) bool { return c.Name == name && !c.Hidden })
}

// ColumnNames returns the names of the columns at some positions.
func (o *Object) ColumnNames(columns []int) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = o.Columns[c].Name
	}
	return names
}

// Clone returns a copy of o whose fields, Columns, Checks and Options may be changed.
func (o *Object) Clone() *Object {
	c := *o
	c.Columns, c.Checks, c.Options = slices.Clone(o.Columns), slices.Clone(o.Checks), maps.Clone(o.Options)
	return &c
}

// SameDefinition reports whether another version of o, which may be nil, differs at most in its owner, grants and comment.
func (o *Object) SameDefinition(other *Object) bool {
	if other == nil || other == o {
		return other == o
	}
	rest := *other
	rest.Access, rest.Comment = o.Access, o.Comment
	return reflect.DeepEqual(&rest, o)
}

// Zone returns the time zone in which the object's expressions are evaluated.
func (o *Object) Zone() (*time.Location, error) { return datetime.LoadZone(cmp.Or(o.TimeZone, "UTC")) }
