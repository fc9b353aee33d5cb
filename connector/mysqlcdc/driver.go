// Package mysqlcdc replicates the tables of a MySQL server, by snapshots and from its binary log.
//
// Read it in this order:
//
//	driver.go    the options and the stored state
//	database.go  the short calls: tables, the log's end, and its length
//	check.go     whether a server is fit, and still has a position
//	snapshot.go  the rows of tables
//	readview.go  a transaction that sees an exact set of GTIDs
//	stream.go    the log's transactions, as chunks
//	watch.go     the gaps in the log that a server does not tell of
//	follower.go  one table's rows in the log
//	parent.go    the changes that foreign keys pass on
//	revise.go    what is done about DDL, and about changes that the log does not show
//	copies.go    how far the snapshots are, which a stream needs to know
//
// The packages beneath internal have the parts: connections, GTIDs, the log's events, DDL, definitions and values.
package mysqlcdc

import (
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/column"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/session"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

const (
	optionDatabase = "database.name"
	optionServerID = "server.id"
)

// Driver is connector = 'mysql-cdc'.
var Driver = &connector.Driver{
	Name:       "mysql-cdc",
	Stream:     optionDatabase,
	Secret:     []string{session.OptionPassword},
	Connection: connector.Connection{Family: "mysql", Options: slices.Concat(session.Options, []string{optionDatabase})},
	Replication: &connector.Replication{
		Options:   slices.Concat(session.Options, []string{optionDatabase, optionServerID}),
		Backticks: true,
		Open:      open,
	},
}

// A sourceState is what a source stores beside its position.
type sourceState struct {
	// ServerID is the number under which the log is read, unless the options give one.
	ServerID uint32 `json:"serverId"`
	// Server is the UUID of the server on which the source began.
	Server string `json:"server,omitempty"`
}

func open(env connector.Env, options option.Set, state json.RawMessage) (upstream.Database, error) {
	config, configErr := session.NewConfig(env.Files, options)
	name, nameErr := options.Required(optionDatabase)
	if err := cmp.Or(configErr, nameErr); err != nil {
		return nil, err
	}
	pool := &session.Pool{Config: config}
	db := &database{name: name, tempDir: env.TempDir, pool: pool, charsets: &column.Charsets{Pool: pool}}
	if len(state) > 0 {
		if err := json.Unmarshal(state, &db.state); err != nil {
			return nil, sql.Errorf(sql.DataCorrupted, "the stored state of a MySQL source cannot be read: %v", err)
		}
	}
	if _, given := options[optionServerID]; given {
		id, err := options.Count(optionServerID, 0)
		if err != nil || id == 0 || id > math.MaxUint32 {
			return nil, options.Invalid(optionServerID, "a number from 1 to 4294967295")
		}
		db.state.ServerID = uint32(id)
	}
	if db.state.ServerID == 0 {
		db.state.ServerID = randomServerID()
	}
	return db, nil
}

// randomServerID keeps clear of the small numbers that people give their servers.
func randomServerID() uint32 { return 1<<30 + rand.Uint32N(1<<30) }

func (s sourceState) encode() json.RawMessage {
	// Nothing in a sourceState can fail to be encoded.
	encoded, _ := json.Marshal(s)
	return encoded
}
