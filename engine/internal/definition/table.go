package definition

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// table writes a table or a source.
func (w writer) table(t *catalog.Object) (string, error) {
	if t.Upstream != nil {
		return w.replicatedTable(t), nil
	}
	elements, err := w.elements(t)
	if err != nil {
		return "", err
	}
	text := head(t)
	if len(elements) > 0 || t.Connector == nil {
		text += " " + block(elements)
	}
	if t.AppendOnly && t.Connector == nil {
		text += " APPEND ONLY"
	}
	separator := " "
	for _, i := range t.Visible() {
		if c := t.Columns[i]; c.Include != "" {
			text, separator = text+"\n"+include(c), "\n"
		}
	}
	if options := w.options(t); len(options) > 0 {
		text += separator + "WITH " + block(options)
	}
	if t.OnCommit != "" {
		text += " ON COMMIT " + string(t.OnCommit)
	}
	return text + w.format(t), nil
}

// elements returns a table's columns, its constraints and its watermark.
func (w writer) elements(t *catalog.Object) ([]string, error) {
	var elements []string
	for _, i := range t.Visible() {
		if t.Columns[i].Include != "" {
			continue
		}
		column, err := w.column(t, i)
		if err != nil {
			return nil, err
		}
		elements = append(elements, column)
	}
	elements = append(elements, w.keys(t)...)
	for _, check := range t.Checks {
		condition, err := w.expression(t, check.Text, check.Condition, sql.Type{})
		if err != nil {
			return nil, err
		}
		named := expr.Columns(check.Condition)
		if len(named) > 1 {
			named = nil
		}
		elements = append(elements, constraintName(t, check.Name, named, "check")+"CHECK ("+condition+")")
	}
	if watermark := watermark(t); watermark != "" {
		elements = append(elements, watermark)
	}
	return elements, nil
}

func (w writer) column(t *catalog.Object, i int) (string, error) {
	c := t.Columns[i]
	name := identifier(c.Name)
	declared := name + " " + typeName(c)
	if c.Field != "" {
		declared += " FIELD " + literal(c.Field)
	}
	if own := OwnSequence(w.catalog, t, i); own != nil {
		return name + " " + numbered(c, own), nil
	}
	null := w.nullability(t, i)
	switch {
	case c.ProcessingTime:
		return declared + " AS proctime()", nil
	case c.Computed != nil:
		value, err := w.expression(t, c.DefaultText, c.Computed, c.Type)
		if t.Connector != nil && null == "" {
			return declared + " AS " + value, err
		}
		return declared + null + " GENERATED ALWAYS AS (" + value + ") STORED", err
	case c.Default != nil:
		value, err := w.expression(t, c.DefaultText, c.Default, c.Type)
		return declared + null + " DEFAULT " + AsDefault(value), err
	default:
		return declared + null, nil
	}
}

// nullability returns NOT NULL or NULL, unless the column would be so without.
func (w writer) nullability(t *catalog.Object, column int) string {
	_, key := w.catalog.PrimaryKey(t)
	switch inKey, notNull := slices.Contains(key, column), t.Columns[column].NotNull; {
	case notNull && !inKey:
		return " NOT NULL"
	case !notNull && inKey:
		return " NULL"
	default:
		return ""
	}
}

func typeName(c catalog.Column) string {
	if c.Nanoseconds {
		first, rest, _ := strings.Cut(c.Type.Base().String(), " ")
		return first + "(9) " + rest
	}
	return c.Type.Declared()
}

func include(c catalog.Column) string {
	part, header, named := strings.Cut(c.Include, ":")
	if named {
		part += " " + literal(header)
	}
	return "INCLUDE " + part + " " + typeName(c) + " AS " + identifier(c.Name)
}

// keys returns a table's PRIMARY KEY and UNIQUE constraints.
func (w writer) keys(t *catalog.Object) []string {
	var keys []string
	if name, columns := w.catalog.PrimaryKey(t); name != "" {
		keys = append(keys, constraintName(t, name, nil, "pkey")+"PRIMARY KEY "+columnList(t, columns))
	}
	for _, index := range sortedByName(w.catalog.Indexes(t.ID)) {
		if index.Constraint && index.PrimaryKey == "" {
			keys = append(keys, constraintName(t, index.Name, index.Key, "key")+"UNIQUE"+nullsClause(index)+" "+columnList(t, index.Key))
		}
	}
	return keys
}

// constraintName returns CONSTRAINT and a name, unless that is the one which the constraint gets by itself.
func constraintName(t *catalog.Object, name string, columns []int, label string) string {
	if name == t.PartName(columns, label) {
		return ""
	}
	return "CONSTRAINT " + identifier(name) + " "
}

// watermark returns a table's WATERMARK clause. A proctime() column gives a watermark without one.
func watermark(t *catalog.Object) string {
	w := t.Watermark
	if w == nil {
		return ""
	}
	implied := slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return c.ProcessingTime })
	if w.Columns[0] == implied && w.Delay == 0 && w.Lateness == 0 {
		return ""
	}
	column := identifier(t.Columns[w.Columns[0]].Name)
	text := "WATERMARK FOR " + column + " AS " + column
	if w.Delay != 0 {
		text += " - " + interval(w.Delay)
	}
	if w.Lateness != 0 {
		text += " ALLOWED LATENESS " + interval(w.Lateness)
	}
	return text
}

var timeUnits = []struct {
	name   string
	length time.Duration
}{
	{"day", 24 * time.Hour}, {"hour", time.Hour}, {"minute", time.Minute}, {"second", time.Second},
	{"millisecond", time.Millisecond}, {"microsecond", time.Microsecond},
}

// interval writes a number of microseconds in the largest unit that divides it.
func interval(micros int64) string {
	unit := timeUnits[0]
	for _, unit = range timeUnits {
		if micros%unit.length.Microseconds() == 0 {
			break
		}
	}
	count := micros / unit.length.Microseconds()
	if count != 1 {
		unit.name += "s"
	}
	return "INTERVAL '" + strconv.FormatInt(count, 10) + " " + unit.name + "'"
}

// replicatedTable leaves out the primary key, which is always the upstream table's.
func (w writer) replicatedTable(t *catalog.Object) string {
	text := head(t) + " (*)"
	if !t.Upstream.AllColumns {
		var columns []string
		for _, i := range t.Visible() {
			columns = append(columns, identifier(t.Columns[i].Name)+" "+typeName(t.Columns[i])+w.nullability(t, i))
		}
		text = head(t) + " " + block(columns)
	}
	if options := w.options(t); len(options) > 0 {
		text += " WITH " + block(options)
	}
	source := w.catalog.Get(t.Upstream.Source)
	return text + " FROM " + source.SQLName() + " TABLE " + literal(upstreamName(source, t.Upstream))
}

// upstreamName returns the name of a replicated table, in the quotes of its database where a plain one would be misread.
func upstreamName(source *catalog.Object, u *catalog.Upstream) string {
	quote := `"`
	if connector.TraitsOf(source).Backticks {
		quote = "`"
	}
	parts := slices.DeleteFunc([]string{u.Schema, u.Table}, func(part string) bool { return part == "" })
	if slices.ContainsFunc(parts, func(part string) bool { return strings.ContainsAny(part, ". \t\n"+quote) }) {
		for i, part := range parts {
			parts[i] = quote + strings.ReplaceAll(part, quote, quote+quote) + quote
		}
	}
	return strings.Join(parts, ".")
}

func sortedByName(objects []*catalog.Object) []*catalog.Object {
	slices.SortFunc(objects, func(a, b *catalog.Object) int {
		return cmp.Or(strings.Compare(a.Schema, b.Schema), strings.Compare(a.UniqueName(), b.UniqueName()))
	})
	return objects
}
