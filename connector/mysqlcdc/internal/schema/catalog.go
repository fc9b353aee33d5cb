package schema

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/weirdb/weir/connector/mysqlcdc/internal/column"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/session"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

// A Folding says whether a server ignores case in the names of databases and tables.
type Folding bool

// FoldingOf asks the server.
func FoldingOf(ctx context.Context, conn *session.Conn) (Folding, error) {
	row, err := conn.Row(ctx, "SELECT @@lower_case_table_names")
	if err != nil {
		return false, err
	}
	return row[0] != "0", nil
}

// Fold returns the one spelling of a name by which it is compared.
func (f Folding) Fold(name upstream.Name) upstream.Name {
	if !f {
		return name
	}
	return upstream.Name{Schema: strings.ToLower(name.Schema), Table: strings.ToLower(name.Table)}
}

// A Description is what the server says of a table.
type Description struct {
	Definition
	// Fault, unless nil, says why the table cannot be replicated.
	Fault *sql.Error
}

// Describe returns some tables' definitions, and the transactions before them: the DDL of exactly those is reflected.
func Describe(ctx context.Context, conn *session.Conn, names []upstream.Name) (_ []Description, at gtid.Set, _ error) {
	if err := conn.Exec(ctx, "START TRANSACTION READ ONLY"); err != nil {
		return nil, at, err
	}
	// A table that a transaction has opened cannot be altered until that ends.
	faults := make([]*sql.Error, len(names))
	for i, name := range names {
		var err error
		faults[i], err = open(ctx, conn, name)
		if err != nil {
			return nil, at, err
		}
	}
	at, err := conn.Executed(ctx)
	if err != nil {
		return nil, at, err
	}
	descriptions, err := Glance(ctx, conn, names)
	if err != nil {
		return nil, at, err
	}
	for i, fault := range faults {
		if fault != nil {
			descriptions[i].Fault = fault
		}
	}
	return descriptions, at, conn.Exec(ctx, "ROLLBACK")
}

// open reads no row of a table, and returns the fault if it is not there or may not be read.
func open(ctx context.Context, conn *session.Conn, name upstream.Name) (fault *sql.Error, _ error) {
	quoted := session.Quote(name.Schema, name.Table)
	err := conn.Exec(ctx, "SELECT * FROM "+quoted+" LIMIT 0")
	switch session.Code(err) {
	case sql.UndefinedTable:
		return missing(name), nil
	case sql.InsufficientPrivilege:
		denied, _ := errors.AsType[*sql.Error](err)
		return denied.WithHint("In MySQL, run GRANT SELECT ON %s TO the source's user.", quoted), nil
	}
	return nil, err
}

func missing(name upstream.Name) *sql.Error {
	return sql.Errorf(sql.UndefinedTable, "table %s does not exist in MySQL", name)
}

// Glance returns some tables' definitions and takes no lock, so one that is being altered may come out half old and half new.
func Glance(ctx context.Context, conn *session.Conn, names []upstream.Name) ([]Description, error) {
	folding, err := FoldingOf(ctx, conn)
	if err != nil {
		return nil, err
	}
	c := dictionary{conn: conn, folding: folding}
	tables, err := c.read(ctx, "tables", "table_type, engine", "table_name", names)
	if err != nil {
		return nil, err
	}
	columns, err := c.read(ctx, "columns", columnFields, "ordinal_position", names)
	if err != nil {
		return nil, err
	}
	constraints, err := c.constraints(ctx, names)
	if err != nil {
		return nil, err
	}
	descriptions := make([]Description, len(names))
	for i, name := range names {
		d, folded := &descriptions[i], folding.Fold(name)
		for _, row := range columns[folded] {
			d.Columns = append(d.Columns, columnOf(row))
		}
		d.Key = constraints[folded].key
		d.Cascades = cascadesInto(folded, constraints)
		d.Fault = cmp.Or(refuseStorage(name, tables[folded]), refuseTypes(name, d.Columns), refuseHidden(name, d.Cascades, constraints))
	}
	return descriptions, nil
}

// refuseTypes refuses a table with a type of a later MySQL, since the columns after that one could not be found in the log either.
func refuseTypes(name upstream.Name, columns []column.Column) *sql.Error {
	for _, c := range columns {
		if !c.Readable() {
			return sql.Errorf(sql.FeatureNotSupported, "column %q of table %s has the type %s, which cannot be read from the binary log", c.Name, name, c.Native)
		}
	}
	return nil
}

// refuseStorage refuses what has no consistent snapshot, given its row of information_schema.tables if it has one.
func refuseStorage(name upstream.Name, rows [][]string) *sql.Error {
	if len(rows) == 0 {
		return missing(name)
	}
	kind, engine := rows[0][0], rows[0][1]
	if kind != "BASE TABLE" {
		return sql.Errorf(sql.WrongObjectType, "%s is a view in MySQL, and only tables have their changes logged", name)
	}
	if engine != "InnoDB" {
		return sql.Errorf(sql.FeatureNotSupported, "table %s is stored by %s, which has no consistent snapshots", name, engine).
			WithHint("In MySQL, run ALTER TABLE %s ENGINE = InnoDB.", session.Quote(name.Schema, name.Table))
	}
	return nil
}

const columnFields = `column_name, data_type, column_type, character_set_name, is_nullable, extra, generation_expression,
	coalesce(character_maximum_length, numeric_precision), coalesce(numeric_scale, datetime_precision), character_octet_length`

// columnOf reads the columnFields.
func columnOf(row []string) column.Column {
	number := func(text string) int64 {
		// A NULL is zero.
		n, _ := strconv.ParseInt(text, 10, 64)
		return n
	}
	return column.Column{
		Name:          row[0],
		Kind:          row[1],
		Native:        strings.ToValidUTF8(row[2], "?"),
		Unsigned:      strings.HasSuffix(strings.TrimSuffix(row[2], " zerofill"), " unsigned"),
		Charset:       row[3],
		Nullable:      row[4] == "YES",
		AutoIncrement: strings.Contains(row[5], "auto_increment"),
		Expression:    expressionOf(row[6]),
		Virtual:       strings.Contains(row[5], "VIRTUAL GENERATED"),
		Length:        number(row[7]),
		Scale:         number(row[8]),
		Bytes:         number(row[9]),
	}
}

// expressionOf returns the expression of a generated column. information_schema reads its UTF-8 as latin1, which garbles the names in it.
func expressionOf(shown string) string {
	shown = strings.ToValidUTF8(shown, "?")
	var original []byte
	for _, r := range shown {
		b, ok := charmap.Windows1252.EncodeRune(r)
		if !ok && r > unicode.MaxLatin1 {
			return shown
		}
		if !ok {
			// MySQL's latin1 gives the five bytes that Windows-1252 lacks their own numbers.
			b = byte(r)
		}
		original = append(original, b)
	}
	if !utf8.Valid(original) {
		return shown
	}
	return string(original)
}

// A dictionary reads information_schema.
type dictionary struct {
	conn    *session.Conn
	folding Folding
}

// read returns some fields of the rows that a view has for some tables, by the folded name of each.
func (c dictionary) read(ctx context.Context, view, fields, order string, names []upstream.Name) (map[upstream.Name][][]string, error) {
	schemaField := "table_schema"
	if view == "referential_constraints" {
		schemaField = "constraint_schema"
	}
	bySchema := map[string][]any{}
	for _, name := range names {
		name = c.folding.Fold(name)
		bySchema[name.Schema] = append(bySchema[name.Schema], name.Table)
	}
	found := map[upstream.Name][][]string{}
	for schema, tables := range bySchema {
		query := fmt.Sprintf("SELECT table_name, %s FROM information_schema.%s WHERE %s = ? AND table_name IN (?%s) ORDER BY %s",
			fields, view, schemaField, strings.Repeat(", ?", len(tables)-1), order)
		rows, err := c.conn.Rows(ctx, query, slices.Concat([]any{schema}, tables)...)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			name := c.folding.Fold(upstream.Name{Schema: schema, Table: row[0]})
			found[name] = append(found[name], row[1:])
		}
	}
	return found, nil
}
