package ddl

import (
	"slices"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql/parser"
)

// Redact returns a statement's text with its passwords and keys hidden.
func Redact(statement parser.Statement) string {
	switch s := statement.(type) {
	case *parser.Query, *parser.Write:
		return s.Text() // These have no options, and may be very long.
	case *parser.Apply:
		return either(s.Explain, "EXPLAIN APPLY ", "APPLY ") + parser.Hidden
	case *parser.DefineRole:
		if slices.ContainsFunc(s.Options, func(o parser.Option) bool { return o.Name == "password" }) {
			// The grammar does not say how the password was written, so none of the text is kept.
			return either(s.Alter, "ALTER", "CREATE") + " ROLE " + s.Name + " PASSWORD " + parser.Hidden
		}
	}
	return parser.HideSecrets(statement.Text(), connector.HoldsSecret)
}
