package connector

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

// A Replication is the side of a driver that reads the tables of a database, by snapshots and from its log.
type Replication struct {
	Options []string
	// ChangesOutside is as in Traits.
	ChangesOutside bool
	// Backticks is as in Traits.
	Backticks bool
	// Open checks the options, and makes no connection. The state is what the database's Check or Begin last returned, or nil.
	Open func(env Env, options option.Set, state json.RawMessage) (upstream.Database, error)
	// Log, unless nil, names what the database keeps for a source with a state. Two sources cannot share that.
	Log func(state json.RawMessage) string
}

// OpenDatabase returns the database that a source with the trait Replicates reads. It makes no connection.
func OpenDatabase(c *catalog.Connector, env Env) (upstream.Database, error) {
	r := driverOf(c).Replication
	if r == nil {
		return nil, sql.Errorf(sql.WrongObjectType, "connector %q does not read the tables of a database", c.Name())
	}
	if err := CheckUnlocked(c); err != nil {
		return nil, err
	}
	return r.Open(env, c.Options, c.StartLog)
}

// logSplit names the split that holds a position in a database's log.
const logSplit = "log"

// LogMark returns the mark that moves a source which Replicates to a position. The empty one is that of a source which has yet to begin.
func LogMark(p upstream.Position) Mark {
	return Mark{SplitName: logSplit, Split: feed.Split{State: []byte(p)}}
}

// LogPosition returns what the last LogMark was given.
func LogPosition(p Position) upstream.Position {
	split, _ := p.Splits.Get(logSplit)
	return upstream.Position(split.State)
}

// SameLog reports whether two connectors that have been checked would have one database keep the same log, as by a slot of one name.
func SameLog(a, b *catalog.Connector) bool {
	r := driverOf(a).Replication
	return r != nil && r.Log != nil && driverOf(a) == driverOf(b) && r.Log(a.StartLog) == r.Log(b.StartLog)
}

func checkDatabase(ctx context.Context, obj *catalog.Object, env Env, engineOptions []string) (warnings []*sql.Error, err error) {
	c := obj.Connector
	if obj.Kind != catalog.Source || len(obj.Columns) > 0 || c.Format != "" {
		return nil, sql.Errorf(sql.InvalidObjectDefinition, "connector %q belongs to a source that has no columns and no format", c.Name()).
			WithHint("Run CREATE SOURCE s WITH (connector = '%s', ...), and then CREATE TABLE t (*) FROM s TABLE 'schema.table'.", c.Name())
	}
	if err := CheckOptions(c.Options, slices.Concat(driverOf(c).Replication.Options, engineOptions, []string{OptionDriver})...); err != nil {
		return nil, err
	}
	db, err := OpenDatabase(c, env)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	c.StartLog, warnings, err = db.Check(ctx)
	return warnings, err
}
