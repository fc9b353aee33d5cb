package pgsink

import (
	"cmp"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

const (
	optionTable  = "table"
	optionSchema = "schema"
	optionType   = "type"
	optionMode   = "mode"
)

var targetOptions = []string{optionTable, optionSchema, optionType, optionMode}

const (
	typeUpsert     = "upsert"
	typeAppendOnly = "append-only"
)

// The modes say what a new sink does about rows that its table has.
const (
	modeError     = "error"
	modeAppend    = "append"
	modeOverwrite = "overwrite"
)

// maxNameBytes is the length at which PostgreSQL cuts a name off.
const maxNameBytes = 63

// A target is the table that a sink writes, and what it writes there.
type target struct {
	*encode.Spec
	// schema, table and progressTable are quoted for a statement, and the last two are qualified.
	schema, table, progressTable string
	mode                         string
	// repeatsKeys says that one epoch may add several rows with the same key, of which the last counts.
	repeatsKeys bool
}

func isAppendOnly(options option.Set) bool {
	return strings.EqualFold(options[optionType], typeAppendOnly)
}

func targetOf(out connector.Output) (*target, error) {
	schema, table, nameErr := nameOf(out.Options)
	_, typeErr := out.Options.Choice(optionType, typeUpsert, typeUpsert, typeAppendOnly)
	mode, modeErr := out.Options.Choice(optionMode, modeError, modeError, modeAppend, modeOverwrite)
	if err := cmp.Or(nameErr, typeErr, modeErr); err != nil {
		return nil, err
	}
	switch {
	case len(out.Spec.Columns) == 0:
		return nil, sql.Unsupported("a postgres sink with no columns")
	case out.Spec.Plain && out.Options[encode.OptionKey] != "":
		return nil, sql.Errorf(sql.InvalidParameterValue, "an append-only sink has no %q", encode.OptionKey).
			WithHint("With type = 'upsert', a row replaces the last that had its key.")
	case out.Spec.Plain && mode == modeOverwrite:
		return nil, sql.Unsupported("mode = 'overwrite' on an append-only sink").WithHint("Empty the table first.")
	case !out.Spec.Plain && mode == modeAppend:
		return nil, sql.Unsupported("mode = 'append' on an upsert sink").WithHint("Its table holds its own rows and no others.")
	}
	return &target{
		Spec:          out.Spec,
		schema:        quote(schema),
		table:         quote(schema, table),
		progressTable: quote(schema, progressName),
		mode:          mode,
		repeatsKeys:   out.Object.AppendOnly,
	}, nil
}

// nameOf takes names as they are written. Without the option schema, the first dot ends the schema's.
func nameOf(options option.Set) (schema, table string, err error) {
	table, err = options.Required(optionTable)
	if err != nil {
		return "", "", err
	}
	schema, given := options[optionSchema]
	if !given {
		schema = "public"
		if before, after, qualified := strings.Cut(table, "."); qualified {
			schema, table = before, after
		}
	}
	for _, name := range []string{schema, table} {
		if name == "" || len(name) > maxNameBytes || strings.ContainsRune(name, 0) {
			return "", "", sql.Errorf(sql.InvalidName, "%q cannot name a schema or a table", name).
				WithHint("A name has from 1 to %d bytes.", maxNameBytes)
		}
	}
	if table == progressName {
		return "", "", sql.Errorf(sql.ReservedName, "the table %q is reserved for the progress of sinks", table)
	}
	return schema, table, nil
}

// quote returns a name, which may be qualified, as a statement has it.
func quote(parts ...string) string { return pgx.Identifier(parts).Sanitize() }

// literal returns a string as a statement has it.
func literal(text string) string { return function.QuoteLiteral(text) }

// list spells each of some things, with commas between them.
func list[T any](things []T, spell func(T) string) string {
	parts := make([]string, len(things))
	for i, thing := range things {
		parts[i] = spell(thing)
	}
	return strings.Join(parts, ", ")
}

// quotedName returns the name of a column in the sink's table.
func quotedName(c encode.Column) string { return quote(c.Name) }
