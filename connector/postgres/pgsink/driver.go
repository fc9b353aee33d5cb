// Package pgsink is the sink that keeps a table of PostgreSQL equal to a view, or adds a stream's rows to one.
//
// Each commit is one transaction of PostgreSQL's, which also updates the sink's row in the table weir_progress.
// An append-only sink copies its rows into the table. An upsert sink copies its changes into a temporary
// table, and applies them with a few statements, so that no epoch need fit in memory.
//
// Read it in this order:
//
//	driver.go       the declaration, and what CREATE SINK checks
//	provision.go    what it makes, and how that is undone
//	target.go       the options
//	session.go      the connection, and what its errors mean for the sink
//	destination.go  the transaction of a commit
//	progress.go     the record of progress, and the fence
//	copy.go         rows in COPY's text format
//	length.go       strings that are too long for their columns
//	merge.go        the statements that apply an upsert sink's changes
//	swap.go         what is done instead when rows swap unique values
//	vacuum.go       keeping the temporary table from growing old
//	readback.go     an append-only sink's rows, for a takeover
//	create.go       making the tables
//	table.go        reading a table's definition
//	check.go        whether a table suits the sink
//	reactions.go    foreign keys, rules and triggers that would change the sink's rows
//	types.go        whether a column's type holds the sink's values
package pgsink

import (
	"context"
	"slices"
	"time"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/postgres/internal/dial"
	"github.com/weirdb/weir/sql"
)

// Driver is connector = 'postgres'.
var Driver = &connector.Driver{
	Name:       "postgres",
	Stream:     optionTable,
	Fixed:      targetOptions,
	Secret:     dial.Secret,
	Connection: connector.Connection{Family: "postgres", Options: dial.Options},
	Sink: &connector.Sink{
		Options:     slices.Concat(dial.Options, targetOptions),
		InsertsOnly: isAppendOnly,
		Linger:      20 * time.Millisecond,
		Validate:    validate,
		Check:       check,
		Provision:   provision,
		Open:        open,
	},
}

// statementTimeout bounds the wait of a CREATE SINK for a database that does not answer.
const statementTimeout = 20 * time.Second

func validate(out connector.Output) error {
	if _, err := dial.Config(out.Env, out.Options); err != nil {
		return err
	}
	_, err := targetOf(out)
	return err
}

// check tries to make the tables that are missing, checks the others, and rolls back.
func check(ctx context.Context, out connector.Output) (warnings []*sql.Error, err error) {
	err = inTransaction(ctx, out, func(ctx context.Context, s *session) error {
		table, err := s.ensureTables(ctx)
		// A sink has no id until it is created. One that is being altered has its own rows in the table.
		if err == nil && out.Object.ID == 0 {
			warnings, err = s.checkNew(ctx, table)
		}
		if err != nil {
			return err
		}
		return s.run(ctx, "ROLLBACK")
	})
	return warnings, err
}

// checkNew checks the table of a sink that has never written to it.
func (s *session) checkNew(ctx context.Context, table *definition) ([]*sql.Error, error) {
	if err := s.checkVacant(ctx, table); err != nil {
		return nil, err
	}
	rivals, err := s.warnOfRivals(ctx)
	return slices.Concat(s.warnOfRanges(table), s.warnOfReactions(table), rivals), err
}
