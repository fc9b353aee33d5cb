package mysqlcdc

import (
	"context"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/column"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/schema"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/session"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

// batchRows is the most rows in a batch of a snapshot.
const batchRows = 2048

// A snapshot is a transaction that has its tables open, so that DDL on them waits until it ends.
type snapshot struct {
	conn     *session.Conn
	charsets *column.Charsets
	tables   []replica
	at       gtid.Set
	attempt  *copyAttempt
}

func (db *database) Snapshot(ctx context.Context, tables []upstream.Table) (upstream.Snapshot, error) {
	attempt := db.copies.begin(tables)
	conn, err := db.pool.Connect(ctx)
	if err != nil {
		attempt.end()
		return nil, err
	}
	s := &snapshot{conn: conn, charsets: db.charsets, attempt: attempt}
	if err := s.open(ctx, db, tables); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *snapshot) open(ctx context.Context, db *database, tables []upstream.Table) error {
	folding, err := schema.FoldingOf(ctx, s.conn)
	if err != nil {
		return err
	}
	s.tables, err = replicasOf(tables, folding)
	if err != nil {
		return err
	}
	if err := s.requireCurrent(ctx, db, folding); err != nil {
		return err
	}
	s.at, err = newReadView(db.pool.Config, s.conn, namesOf(s.tables)).fix(ctx)
	if code := session.Code(err); err != nil && code != sql.UndefinedTable && code != sql.InsufficientPrivilege {
		return err
	}
	// A table that could not be opened is among the changed, and is refused by name.
	changed, _, glanceErr := db.changed(ctx, s.tables)
	if glanceErr != nil {
		return glanceErr
	}
	if len(changed) > 0 {
		// DDL may be waiting for this transaction, and a description would wait for that.
		s.conn.Close()
		if err := db.reviseChanged(ctx, changed, folding); err != nil {
			return err
		}
		return sql.Errorf(sql.SerializationFailure, "table %s was altered in MySQL while its snapshot began", changed[0].Name)
	}
	if err != nil {
		return err
	}
	// Text is left in each column's character set, as it is in the log.
	return s.conn.Exec(ctx, "SET character_set_results = NULL")
}

// requireCurrent refuses a server that lacks transactions which the stream has passed, or which it will skip for the tables.
// A host's name may lead to another server than the one that the stream is connected to, or that described the tables.
func (s *snapshot) requireCurrent(ctx context.Context, db *database, folding schema.Folding) error {
	read := db.progress.Load().read()
	executed, err := requireHistory(ctx, s.conn, read)
	if upstream.IsLost(err) {
		return unfit("the MySQL server that was reached for a snapshot is behind the one whose log is read").
			WithHint("The source's hostname must lead to one server at a time.")
	}
	if err != nil {
		return err
	}
	// The transactions that the server lacks may have been lost in a failover, so they are not waited for.
	ahead := slices.DeleteFunc(slices.Clone(s.tables), func(table replica) bool { return executed.Covers(table.Revised) })
	if len(ahead) > 0 {
		db.pool.CloseIdle()
		_, err := db.revise(ctx, review{tables: ahead, folding: folding, read: executed, doubt: upstream.AllValues})
		return err
	}
	return s.conn.AwaitExecuted(ctx, read)
}

func (s *snapshot) Position() upstream.Position { return s.at.Position() }

func (s *snapshot) Close() {
	s.conn.Close()
	s.attempt.end()
}

func (s *snapshot) Copy(ctx context.Context, index int, yield func(*changelog.Batch) error) error {
	table := s.tables[index]
	fields := make([]string, len(table.Table.Columns))
	writers := make([]*column.Writer, len(fields))
	for i, c := range table.Table.Columns {
		defined := table.Column(c.Name)
		if defined == nil {
			fields[i] = "NULL"
			continue
		}
		charset, err := s.charsets.Named(ctx, defined.Charset)
		if err != nil {
			return err
		}
		fields[i], writers[i] = session.Quote(c.Name), column.NewWriter(defined, column.Logged{Column: *defined}, charset)
	}
	// The last field is there for a table of which no column is wanted.
	query := "SELECT " + strings.Join(slices.Concat(fields, []string{"NULL"}), ", ") + " FROM " + session.Quote(table.Schema, table.Name.Table)
	batch := changelog.NewBatch(table.Types(), batchRows)
	err := s.conn.Scan(ctx, query, func(row []mysql.FieldValue) error {
		for i, w := range writers {
			if w == nil {
				batch.Columns[i].AppendNull()
			} else if err := w.AppendQueried(batch.Columns[i], &row[i]); err != nil {
				return table.refuseValue(i, err)
			}
		}
		batch.Weights = append(batch.Weights, 1)
		if !batch.Full(batchRows) {
			return nil
		}
		defer batch.Reset()
		return yield(batch)
	})
	if err == nil && batch.Len() > 0 {
		err = yield(batch)
	}
	if err == nil {
		s.attempt.copied(table.Table, s.at)
	}
	return err
}

// refuseValue stops the table for a value of the column with an index.
func (r replica) refuseValue(index int, cause error) error {
	refusal := upstream.RefuseValue(r.index, r.Table.Columns[index], cause)
	if code := session.Code(cause); code == sql.DatetimeFieldOverflow || code == sql.InvalidDatetimeFormat {
		first := &refusal.Revisions[0]
		first.Refusal = first.Refusal.WithHint("A column that is declared as text takes dates that no calendar has.")
	}
	return refusal
}
