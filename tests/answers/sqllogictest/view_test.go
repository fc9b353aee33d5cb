package sqllogictest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirdb/weir/sql/function"
)

const viewsAtOnce = 20

var tableStatement = regexp.MustCompile(`(?i)^\s*(CREATE|DROP) TABLE (?:IF (?:NOT )?EXISTS )?(\w+)`)

// noteTable keeps the list of tables current after a statement that succeeded.
func (r *runner) noteTable(statement string) {
	if m := tableStatement.FindStringSubmatch(statement); m != nil {
		r.tables = slices.DeleteFunc(r.tables, func(name string) bool { return strings.EqualFold(name, m[2]) })
		if strings.EqualFold(m[1], "CREATE") {
			r.tables = append(r.tables, m[2])
		}
	}
}

// A view is a query that is maintained.
type view struct {
	record
	// rows is the query's answer over the file's tables, checked against the file and sorted.
	rows [][]string
	name string
	bad  bool
}

// A table is one of the file's tables, with its rows.
type table struct {
	name string
	rows [][][]byte
	// first is its first column, and counter an integer one after that, if it has any.
	first, counter string
}

// runViews checks the waiting queries as views, and leaves the tables as they were.
func (r *runner) runViews() {
	if len(r.waiting) == 0 {
		return
	}
	tables := r.emptyTables()
	for i, v := range r.waiting {
		r.create(v, i)
	}
	for part := range 3 {
		for _, t := range tables {
			r.insert(t.name, t.rows[len(t.rows)*part/3:len(t.rows)*(part+1)/3])
		}
	}
	r.compare("filled", false)

	removed := make([][][][]byte, len(tables))
	for i, t := range tables {
		removed[i] = r.must(fmt.Sprintf("DELETE FROM %s WHERE %s::text LIKE '%%1%%' RETURNING *", t.name, t.first)).Rows
		r.add(t, 1)
	}
	r.compare("changed", true)
	for i, t := range tables {
		r.add(t, -1)
		r.insert(t.name, removed[i])
	}
	r.compare("changed back", false)

	for _, v := range r.waiting {
		r.must("DROP MATERIALIZED VIEW IF EXISTS " + v.name)
		if r.views++; !v.bad {
			r.goodViews++
		}
	}
	r.waiting = nil
}

func (r *runner) emptyTables() []table {
	var tables []table
	for _, name := range r.tables {
		result := r.must("DELETE FROM " + name + " RETURNING *")
		t := table{name: name, rows: result.Rows}
		for i, column := range result.FieldDescriptions {
			if i == 0 {
				t.first = column.Name
			} else if column.DataTypeOID == pgtype.Int4OID {
				t.counter = column.Name
			}
		}
		if len(t.rows) > 0 {
			tables = append(tables, t)
		}
	}
	return tables
}

func (r *runner) create(v *view, number int) {
	v.name = fmt.Sprint("maintained", number)
	columns := make([]string, len(v.types))
	for i := range columns {
		columns[i] = fmt.Sprint("c", i)
	}
	if _, err := r.query(fmt.Sprintf("CREATE MATERIALIZED VIEW %s (%s) AS %s", v.name, strings.Join(columns, ", "), v.sql)); err != nil {
		r.report(v.record, "as a view: %v", err)
		v.bad = true
	}
}

func (r *runner) insert(name string, rows [][][]byte) {
	var tuples []string
	for _, row := range rows {
		literals := slices.Repeat([]string{"NULL"}, len(row))
		for i, value := range row {
			if value != nil {
				literals[i] = function.QuoteLiteral(string(value))
			}
		}
		tuples = append(tuples, "("+strings.Join(literals, ", ")+")")
	}
	if len(tuples) > 0 {
		r.must("INSERT INTO " + name + " VALUES " + strings.Join(tuples, ", "))
	}
}

// add changes about half of a table's rows.
func (r *runner) add(t table, n int) {
	if t.counter != "" {
		r.must(fmt.Sprintf("UPDATE %s SET %s = %[2]s + %d WHERE %s::text < '5'", t.name, t.counter, n, t.first))
	}
}

// compare checks each view against the file's answer or, over changed tables, against its query.
func (r *runner) compare(stage string, changed bool) {
	for _, v := range r.waiting {
		want := v.rows
		if changed {
			rows, err := r.formatted(v.sql, v.types)
			if err != nil {
				continue // the changed rows may overflow, or divide by zero
			}
			want = sorted(rows)
		}
		got, err := r.formatted("SELECT * FROM "+v.name, v.types)
		if !v.bad && (err != nil || !slices.EqualFunc(sorted(got), want, slices.Equal)) {
			r.report(v.record, "as a view, %s: got %.20q, error %v; want %.20q", stage, sorted(got), err, want)
			v.bad = true
		}
	}
}
