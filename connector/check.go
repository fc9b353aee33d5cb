package connector

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

// CheckOptions refuses an option that is not among known, and names the nearest that is.
func CheckOptions(options map[string]string, known ...string) error {
	return option.Set(options).Check(known)
}

// Check verifies, within seconds, the connector of a source, table or sink
// that is about to be created or altered: its options, its format against the
// columns, and that the other end is there. It changes nothing there: Provision does. The names in engineOptions, which
// the caller has taken out of the connector's, are offered for a misspelt one.
//
// The first Check of a source records where it starts in obj.Connector.Start,
// and Check loads a missing SchemaFile, so obj must not be in a catalog yet.
func Check(ctx context.Context, obj *catalog.Object, env Env, engineOptions ...string) (warnings []*sql.Error, err error) {
	if err := loadSchemaFile(obj.Connector, env); err != nil {
		return nil, err
	}
	if obj.Kind == catalog.Sink {
		return checkSink(ctx, obj, env, engineOptions)
	}
	if TraitsOf(obj).Replicates {
		return checkDatabase(ctx, obj, env, engineOptions)
	}
	return checkSource(ctx, obj, env, engineOptions)
}
