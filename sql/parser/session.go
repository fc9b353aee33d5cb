package parser

// Set is SET or RESET of a setting. SET TIME ZONE, ROLE, NAMES and SESSION
// AUTHORIZATION come under their settings' names.
type Set struct {
	written
	// Name is in lower case. It is empty for RESET ALL.
	Name string
	// Values is empty for RESET and for SET ... TO DEFAULT.
	Values []string
	Local  bool
	// Reset says that the statement was written RESET.
	Reset bool
}

// Show is SHOW of a setting, in lower case, or of "all".
type Show struct {
	written
	Name string
}

// ShowObjects is SHOW SOURCES, SINKS, TABLES, VIEWS, MATERIALIZED VIEWS, INDEXES or SCHEMAS.
type ShowObjects struct {
	written
	Kind Kind
	// Schema is the name after FROM, if any.
	Schema string
}

// ShowCreate is SHOW CREATE. All says that ALL stands in place of a kind and a name.
type ShowCreate struct {
	written
	Kind Kind
	Name Name
	All  bool
}

// A Verb is what a Transaction statement does. The values are the command tags,
// but for the last three.
type Verb string

// The verbs.
const (
	Begin            Verb = "BEGIN"
	StartTransaction Verb = "START TRANSACTION"
	Commit           Verb = "COMMIT"
	Rollback         Verb = "ROLLBACK"
	Savepoint        Verb = "SAVEPOINT"
	Release          Verb = "RELEASE"
	RollbackTo       Verb = "ROLLBACK TO"
	SetTransaction   Verb = "SET TRANSACTION"
	SetSessionModes  Verb = "SET SESSION CHARACTERISTICS"
)

// Transaction is a statement that controls a transaction.
type Transaction struct {
	written
	Verb      Verb
	Savepoint string
	// Isolation is a level in lower case, such as "read committed", or empty.
	Isolation string
	// ReadOnly is nil when the statement does not say.
	ReadOnly *bool
	Chain    bool
}

// Prepare is PREPARE of a Query or Write.
type Prepare struct {
	written
	Name      string
	Types     []*TypeName
	Statement Statement
}

// Execute is EXECUTE.
type Execute struct {
	written
	Name string
	Args []*Expr
}

// Deallocate is DEALLOCATE. Name is empty for ALL.
type Deallocate struct {
	written
	Name string
}

// Declare is DECLARE of a cursor over a Query or Subscribe.
type Declare struct {
	written
	Name         string
	Source       Statement
	Hold, Binary bool
	// Scroll and NoScroll say which of those was written, if either.
	Scroll, NoScroll bool
}

// A Direction says what the count of a FETCH is.
type Direction int

// The directions.
const (
	Onwards  Direction = iota // the number of rows to read
	Absolute                  // the position of the one row to read
	Relative                  // the distance to that row
)

// Fetch is FETCH or MOVE.
type Fetch struct {
	written
	Cursor    string
	Direction Direction
	// Count is math.MaxInt64 for ALL. A negative one goes backwards, or for Absolute counts from the end.
	Count   int64
	Move    bool
	Options []Option
}

// Close is CLOSE. Cursor is empty for ALL.
type Close struct {
	written
	Cursor string
}

// Discard is DISCARD of "ALL", "PLANS", "SEQUENCES" or "TEMP".
type Discard struct {
	written
	Target string
}

// Maintenance is a statement that finds nothing to do here: VACUUM, ANALYZE,
// CLUSTER, REINDEX, UNLISTEN or CREATE EXTENSION. What it names must exist all the same.
type Maintenance struct {
	written
	Tag     string
	Targets []MaintenanceTarget
}

// A MaintenanceTarget is a relation, with the columns that ANALYZE names or the index that CLUSTER does.
type MaintenanceTarget struct {
	Relation Name
	Columns  []Ident
	Index    string
}

// Lock is LOCK TABLE in ACCESS SHARE mode.
type Lock struct {
	written
	Relations []Name
}

// SetConstraints is SET CONSTRAINTS ALL. No constraint is deferrable, so it finds nothing to do.
type SetConstraints struct{ written }

// Checkpoint is CHECKPOINT.
type Checkpoint struct{ written }

// The names that stand for roles wherever a statement takes one. No role can have them.
const (
	PublicRole  = "public"
	CurrentRole = "current_user"
	SessionRole = "session_user"
)

// DefineRole is CREATE or ALTER of a ROLE or USER.
type DefineRole struct {
	written
	Name  string
	Alter bool
	// Options are password (empty for NULL) and validuntil, connectionlimit, and,
	// with "true" or "false", superuser, canlogin, createdb, createrole, inherit,
	// isreplication and bypassrls. CREATE USER has canlogin first.
	Options []Option
	// MemberOf lists the roles of IN ROLE.
	MemberOf []string
}

// Grant is GRANT or REVOKE of privileges.
type Grant struct {
	written
	Revoke bool
	// Privileges are in lower case. The list is empty for ALL.
	Privileges []string
	// Kind is Table for every kind of relation, or Sequence, Schema or Database.
	Kind    Kind
	Objects []Name
	// AllInSchema says that Objects names schemas, and means all of Kind in them.
	AllInSchema bool
	Roles       []string
	GrantOption bool
}

// AlterDefaultPrivileges is ALTER DEFAULT PRIVILEGES.
type AlterDefaultPrivileges struct {
	written
	// Creators lists the roles of FOR ROLE, and Schemas those of IN SCHEMA. Either may be empty.
	Creators, Schemas []string
	// Action names no objects. Its Kind is Table, Sequence or Schema.
	Action *Grant
}

// GrantRole is GRANT or REVOKE of membership.
type GrantRole struct {
	written
	Revoke  bool
	Granted []string
	Members []string
}
