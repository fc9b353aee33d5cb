package clients_test

import (
	"database/sql"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/weirdb/weir/tests/rig/server"
)

var moment = time.Date(2024, 2, 29, 1, 2, 3, 4000, time.UTC)

// row is a row of the table everything, in types that pgx takes in every mode.
var row = []any{
	true, int16(math.MinInt16), int32(math.MaxInt32), int64(math.MinInt64), float32(1.5), 0.1, "-12345678901234567890.0100",
	`it's \ é😀`, "", "ab ", []byte{0, 0xFF, '\''}, pgtype.UUID{Bytes: [16]byte{1, 15: 2}, Valid: true},
	pgtype.Date{Time: time.Unix(-86400, 0).UTC(), Valid: true}, pgtype.Time{Microseconds: 86399999999, Valid: true}, moment, moment,
	pgtype.Interval{Months: 14, Days: -3, Microseconds: 5, Valid: true}, `{"b":1}`, `{"b": [1.50]}`,
	[]int32{1, -3}, []string{"a b", "NULL", `"`, ""},
}

const (
	duplicate = "INSERT INTO orders (id, customer) VALUES (1, 'bob')"
	subscribe = "DECLARE changes CURSOR FOR SUBSCRIBE totals"
	fetch     = "FETCH ALL FROM changes"
)

func insertRow() string {
	marks := make([]string, len(row))
	for i := range marks {
		marks[i] = fmt.Sprint("$", i+1)
	}
	return "INSERT INTO everything VALUES (" + strings.Join(marks, ", ") + ")"
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// checkRow scans into variables of row's types, each passed through wrap.
func checkRow(t *testing.T, from pgx.Row, wrap func(any) any) {
	t.Helper()
	var variables, targets []any
	for _, v := range row {
		variables = append(variables, reflect.New(reflect.TypeOf(v)).Interface())
		targets = append(targets, wrap(variables[len(variables)-1]))
	}
	if err := from.Scan(targets...); err != nil {
		t.Fatal(err)
	}
	for i, want := range row {
		got := reflect.ValueOf(variables[i]).Elem().Interface()
		if at, ok := got.(time.Time); ok {
			got = at.UTC()
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("column %d: got %v, want %v", i+1, got, want)
		}
	}
}

// checkSubscription reads a cursor on totals before and after a change.
func checkSubscription[R interface {
	Next() bool
	Scan(...any) error
}](t *testing.T, s *server.Server, next func() R) {
	t.Helper()
	var got []int64
	for range 2 {
		for rows := next(); rows.Next(); {
			var epoch, diff, total int64
			if err := rows.Scan(&epoch, &diff, new(string), &total); err != nil {
				t.Fatal(err)
			}
			got = append(got, diff*total)
		}
		s.Exec("UPDATE orders SET amount = 7")
	}
	if !slices.Equal(got, []int64{5, -5, 7}) {
		t.Errorf("the subscription gives %v", got)
	}
}

func TestPgx(t *testing.T) {
	for _, mode := range []string{"cache_statement", "describe_exec", "exec", "simple_protocol"} {
		t.Run(mode, func(t *testing.T) {
			s, ctx := start(t), t.Context()
			conn := must(pgx.Connect(ctx, s.URL()+"&default_query_exec_mode="+mode))
			defer conn.Close(ctx)
			take := func() {
				checkRow(t, conn.QueryRow(ctx, "DELETE FROM everything RETURNING *"), func(v any) any { return v })
			}
			must(conn.Exec(ctx, insertRow(), row...))
			take()
			var columns []string
			for _, field := range must(conn.Prepare(ctx, "", "TABLE everything")).Fields {
				columns = append(columns, field.Name)
			}
			must(conn.CopyFrom(ctx, pgx.Identifier{"everything"}, columns, pgx.CopyFromRows([][]any{row})))
			take()

			var batch pgx.Batch
			batch.Queue("INSERT INTO orders (customer) VALUES ($1)", "batch")
			batch.Queue(duplicate)
			if err := conn.SendBatch(ctx, &batch).Close(); server.Code(err) != "23505" {
				t.Errorf("a batch with a duplicate key gives %v", err)
			}

			tx := must(conn.Begin(ctx))
			must(tx.Exec(ctx, subscribe))
			checkSubscription(t, s, func() pgx.Rows { return must(tx.Query(ctx, fetch)) })
		})
	}
}

func TestDatabaseSQL(t *testing.T) {
	s, ctx := start(t), t.Context()
	db := stdlib.OpenDB(*must(pgx.ParseConfig(s.URL())))
	defer db.Close()
	db.SetMaxOpenConns(1)
	must(db.ExecContext(ctx, insertRow(), row...))
	checkRow(t, db.QueryRowContext(ctx, "TABLE everything"), func(v any) any {
		switch v.(type) {
		case *[]int32, *[]string:
			return pgtype.NewMap().SQLScanner(v)
		}
		return v
	})
	if _, err := db.ExecContext(ctx, duplicate); server.Code(err) != "23505" {
		t.Errorf("a duplicate key gives %v", err)
	}
	tx := must(db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted, ReadOnly: true}))
	defer func() { _ = tx.Rollback() }()
	must(tx.ExecContext(ctx, subscribe))
	checkSubscription(t, s, func() *sql.Rows { return must(tx.QueryContext(ctx, fetch)) })
}
