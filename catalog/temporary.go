package catalog

import (
	"strconv"
	"strings"
)

// TempAlias is the name by which a session knows its own temporary schema.
const TempAlias = "pg_temp"

// TempSchema returns the name of the schema that holds the temporary objects of the session with a process id.
func TempSchema(processID uint32) string {
	return TempAlias + "_" + strconv.FormatUint(uint64(processID), 10)
}

// IsTempSchema reports whether a schema is some session's temporary one. No user can give another such a name.
func IsTempSchema(name string) bool { return strings.HasPrefix(name, TempAlias+"_") }

// IsTemporary reports whether an object lasts only as long as the session that made it.
func (o *Object) IsTemporary() bool { return IsTempSchema(o.Schema) }

// A CommitAction says what each commit does to a temporary table. The zero value leaves it alone.
type CommitAction string

// The actions, as ON COMMIT names them.
const (
	DeleteRows CommitAction = "DELETE ROWS"
	DropTable  CommitAction = "DROP"
)
