package parser

// A Kind is a kind of object as a statement names it. Those that the catalog
// holds have the catalog's values.
type Kind string

// The kinds of object.
const (
	Table            Kind = "table"
	Source           Kind = "source"
	View             Kind = "view"
	MaterializedView Kind = "materialized view"
	Sink             Kind = "sink"
	Index            Kind = "index"
	Sequence         Kind = "sequence"
	Secret           Kind = "secret"
	Connection       Kind = "connection"
	Schema           Kind = "schema"
	Database         Kind = "database"
	Role             Kind = "role"
)

// CreateTable is CREATE TABLE or CREATE SOURCE.
type CreateTable struct {
	written
	Kind        Kind // Table or Source
	Name        Name
	Replace     bool
	IfNotExists bool
	Columns     []Column
	// Constraints holds those written on columns too, in order.
	Constraints []Constraint
	Likes       []Like
	OnCommit    CommitAction
	Watermark   *Watermark
	AppendOnly  bool
	Includes    []Include
	Options     []Option
	Format      Format
	// From is nil unless the table replicates one of another database.
	From *FromSource
}

// A Like is a LIKE clause, with what it includes.
type Like struct {
	Relation Name
	// After is the number of the table's own Columns that come before the clause.
	After int

	Comments, Constraints, Defaults, Generated, Identity, Indexes bool
}

// CreateTableAs is CREATE TABLE ... AS query.
type CreateTableAs struct {
	written
	Name        Name
	IfNotExists bool
	Columns     []Ident
	Options     []Option
	OnCommit    CommitAction
	// One of Query and Execute is set.
	Query   *Query
	Execute *Execute
	NoData  bool
}

// An Identity says whether a column draws from a sequence of its own.
type Identity string

// The identities. For Serial the column's Type is the integer type behind it.
const (
	Serial            Identity = "serial"
	IdentityAlways    Identity = "always"
	IdentityByDefault Identity = "by default"
)

// A Column is a column's definition.
type Column struct {
	Ident
	// Type is nil only for a computed column that takes its expression's type, and for one that LIKE has copied.
	Type    *TypeName
	NotNull bool
	// Null says that the column was declared NULL in so many words.
	Null    bool
	Default *Expr
	// Field is the name in FIELD 'name', or empty.
	Field string
	// Computed is the expression of AS or GENERATED ALWAYS AS.
	Computed *Expr
	// ProcessingTime is set, and Computed is not, for AS proctime().
	ProcessingTime bool
	Identity       Identity
	// Sequence holds an identity's options, named as in CreateSequence.
	Sequence []Option
}

// A ConstraintKind says what a Constraint requires.
type ConstraintKind string

// The constraints.
const (
	PrimaryKey ConstraintKind = "primary key"
	Unique     ConstraintKind = "unique"
	Check      ConstraintKind = "check"
)

// A Constraint is a table's constraint. Name is empty if none was given.
type Constraint struct {
	Kind ConstraintKind
	Name string
	// Columns lists the key, or the column on which a check was written.
	Columns          []Ident
	NullsNotDistinct bool
	Check            *Expr
	// Included lists the columns of INCLUDE.
	Included []string
	// Index, in place of Columns, is the index that USING INDEX names.
	Index string
	// NotValid says that the rows which the table has already need not meet a check.
	NotValid bool
	Pos      int
}

// Watermark is WATERMARK FOR Column AS Expr [ALLOWED LATENESS Lateness].
type Watermark struct {
	Column   Ident
	Expr     *Expr
	Lateness *Expr
}

// Include is INCLUDE Part ['Header'] [Type] [AS Column]. Column is empty without AS.
type Include struct {
	Part   string // partition, offset, key, timestamp or header
	Header string
	Type   *TypeName
	Column Ident
	Pos    int
}

// Format is FORMAT Format ENCODE Encode (Options), in lower case. It is zero when left out.
type Format struct {
	Format, Encode string
	Options        []Option
	Pos            int
}

// CreateView is CREATE [MATERIALIZED] VIEW.
type CreateView struct {
	written
	Name         Name
	Materialized bool
	Replace      bool
	IfNotExists  bool
	Columns      []Ident
	Options      []Option
	Query        *Query
}

// CreateSink is CREATE SINK. FROM v is given as the Query that selects all of v.
type CreateSink struct {
	written
	Name        Name
	Replace     bool
	IfNotExists bool
	Query       *Query
	Options     []Option
	Format      Format
}

// CreateIndex is CREATE INDEX. Name is empty if none was given.
type CreateIndex struct {
	written
	Name             Ident
	On               Name
	Unique           bool
	NullsNotDistinct bool
	IfNotExists      bool
	// Keys has no directions, which change no answer.
	Keys []IndexKey
	// Included lists the columns of INCLUDE. They add nothing, since an index holds whole rows.
	Included []string
	// Where is nil unless the index is partial.
	Where   *Expr
	Options []Option
}

// An IndexKey is one part of an index's key: Expr, or Column if that is nil.
type IndexKey struct {
	Column string
	Expr   *Expr
}

// CreateSchema is CREATE SCHEMA.
type CreateSchema struct {
	written
	Name        Ident
	IfNotExists bool
	Owner       string
}

// CreateSequence is CREATE SEQUENCE. Its options are named as, start,
// increment, minvalue, maxvalue, cache and cycle.
type CreateSequence struct {
	written
	Name        Name
	IfNotExists bool
	Options     []Option
	// Owner is nil without OWNED BY.
	Owner *SetSequenceOwner
}

// Drop is DROP of any Kind.
type Drop struct {
	written
	Kind     Kind
	Names    []Name
	IfExists bool
	Cascade  bool
}

// Truncate is TRUNCATE.
type Truncate struct {
	written
	Tables          []Name
	RestartIdentity bool
}

// Refresh is REFRESH MATERIALIZED VIEW.
type Refresh struct {
	written
	Name Name
}

// Comment is COMMENT ON an object, or on its Column. An empty Comment removes it.
type Comment struct {
	written
	Kind    Kind // empty for a column
	Name    Name
	Column  string
	Comment string
}

// Alter is ALTER of any Kind but a role.
type Alter struct {
	written
	Kind     Kind
	Name     Name
	IfExists bool
	Changes  []Change
}

// ResumeSystem is ALTER SYSTEM RESUME.
type ResumeSystem struct{ written }

// A Change is one action of an Alter: one of the structs below, by value.
type Change interface{ change() }

type (
	// AddColumn is ADD COLUMN, with the constraints written on it.
	AddColumn struct {
		Column      Column
		Constraints []Constraint
		IfNotExists bool
	}
	// DropColumn is DROP COLUMN.
	DropColumn struct {
		Column            string
		IfExists, Cascade bool
	}
	// RenameColumn is RENAME COLUMN.
	RenameColumn struct{ Column, To string }
	// SetType is ALTER COLUMN ... TYPE. Using may be nil.
	SetType struct {
		Column string
		Type   *TypeName
		Using  *Expr
	}
	// AddIdentity is ALTER COLUMN ... ADD GENERATED ... AS IDENTITY.
	AddIdentity struct {
		Column   string
		Identity Identity
		Sequence []Option
	}
	// DropIdentity is ALTER COLUMN ... DROP IDENTITY.
	DropIdentity struct {
		Column   string
		IfExists bool
	}
	// SetIdentity changes the sequence of an identity column, as SetSequence does, and its Identity unless that is empty.
	SetIdentity struct {
		Column   string
		Identity Identity
		Sequence []Option
	}
	// SetSequence changes the parameters of a sequence. They are named as in CreateSequence, or restart.
	SetSequence struct{ Options []Option }
	// SetSequenceOwner is OWNED BY. Column is empty for NONE.
	SetSequenceOwner struct {
		Table  Name
		Column string
	}
	// SetLogging is SET LOGGED or SET UNLOGGED, which change nothing.
	SetLogging struct{}
	// Tune is an action that changes nothing, since it is about PostgreSQL's storage, statistics or
	// replication, or about triggers. It may name a column or an index.
	Tune struct{ Column, Index string }
	// RenameConstraint is RENAME CONSTRAINT.
	RenameConstraint struct{ Name, To string }
	// SetDefault is SET DEFAULT, or DROP DEFAULT when Default is nil.
	SetDefault struct {
		Column  string
		Default *Expr
	}
	// SetNotNull is SET NOT NULL or DROP NOT NULL.
	SetNotNull struct {
		Column  string
		NotNull bool
	}
	// AddConstraint is ADD of a constraint.
	AddConstraint struct{ Constraint Constraint }
	// DropConstraint is DROP CONSTRAINT.
	DropConstraint struct {
		Name              string
		IfExists, Cascade bool
	}
	// Rename is RENAME TO.
	Rename struct{ To string }
	// SetSchema is SET SCHEMA.
	SetSchema struct{ Schema string }
	// SetOwner is OWNER TO.
	SetOwner struct{ Role string }
	// SetOptions is SET (...).
	SetOptions struct{ Options []Option }
	// ResetOptions is RESET (...).
	ResetOptions struct{ Options []Option }
	// SetWatermark is SET WATERMARK FOR, or DROP WATERMARK when Watermark is nil.
	SetWatermark struct{ Watermark *Watermark }
	// Pause is PAUSE.
	Pause struct{}
	// Resume is RESUME [FROM EARLIEST].
	Resume struct{ FromEarliest bool }
	// Resync is RESYNC.
	Resync struct{}
	// Swap is SWAP WITH.
	Swap struct{ With Name }
	// Rebuild is REBUILD.
	Rebuild struct{}
)

func (AddColumn) change()        {}
func (DropColumn) change()       {}
func (RenameColumn) change()     {}
func (SetType) change()          {}
func (AddIdentity) change()      {}
func (DropIdentity) change()     {}
func (SetIdentity) change()      {}
func (SetSequence) change()      {}
func (SetSequenceOwner) change() {}
func (SetLogging) change()       {}
func (Tune) change()             {}
func (RenameConstraint) change() {}
func (SetDefault) change()       {}
func (SetNotNull) change()       {}
func (AddConstraint) change()    {}
func (DropConstraint) change()   {}
func (Rename) change()           {}
func (SetSchema) change()        {}
func (SetOwner) change()         {}
func (SetOptions) change()       {}
func (ResetOptions) change()     {}
func (SetWatermark) change()     {}
func (Pause) change()            {}
func (Resume) change()           {}
func (Resync) change()           {}
func (Swap) change()             {}
func (Rebuild) change()          {}
