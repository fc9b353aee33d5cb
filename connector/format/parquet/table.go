package parquet

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/format/parquet/internal/physical"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// A table is an open file, read for one relation.
type table struct {
	rows     int64
	reader   *physical.Reader
	bindings []binding
}

// A binding says where a field's values are in one file. It is immutable.
type binding struct {
	// node is nil if the file lacks the column.
	node *physical.Node
	// The runs of a part from first up to end are those of the column. There are none if it need not be read.
	first, end int
	// conversions has an entry for each run, unless only the NULLs of the column matter.
	conversions []conversion
	// rank is how many levels of lists become the dimensions of an array.
	rank   int
	column decode.FieldColumn
}

// A part is a block's rows.
type part struct {
	// bindings has an entry for each of the decoder's fields.
	bindings []binding
	runs     []physical.Run
}

func openTable(columns []decode.FieldColumn, source io.ReaderAt, size int64) (feed.Table, error) {
	file, err := physical.Open(source, size)
	if errors.Is(err, physical.ErrNoFooter) {
		return nil, feed.ErrIncomplete
	}
	if err != nil {
		return nil, err
	}
	return newTable(columns, file)
}

func newTable(columns []decode.FieldColumn, file *physical.File) (feed.Table, error) {
	t := &table{rows: file.Rows, bindings: make([]binding, len(columns))}
	if file.Rows == 0 {
		return t, nil // The types of an empty file's columns are often a writer's guesses.
	}
	nodes := match(columns, file.Columns)
	if len(columns) > 0 && !slices.ContainsFunc(nodes, func(n *physical.Node) bool { return n != nil }) {
		var names []string
		for _, node := range file.Columns {
			names = append(names, node.Name)
		}
		list := strings.ToValidUTF8(strings.ReplaceAll(strings.Join(names, ", "), "\x00", `\0`), "\ufffd")
		return nil, sql.Errorf(sql.UndefinedColumn, "no column of the Parquet file matches a declared one: it has %.1000s", list)
	}
	var leaves []*physical.Leaf
	for i, node := range nodes {
		if node == nil {
			continue
		}
		b, wanted, err := bind(columns[i], node, file)
		if err != nil {
			return nil, err
		}
		b.first, b.end = len(leaves), len(leaves)+len(wanted)
		t.bindings[i] = b
		leaves = append(leaves, wanted...)
	}
	t.reader = file.NewReader(leaves)
	return t, nil
}

// match returns the node that fills each column, or nil. A node is for the column that its name fits best, and the closest node wins.
func match(columns []decode.FieldColumn, nodes []*physical.Node) []*physical.Node {
	alike := map[string][]int{}
	for i, c := range columns {
		loose := decode.LooseName(c.FieldName())
		alike[loose] = append(alike[loose], i)
	}
	matched, closeness := make([]*physical.Node, len(columns)), make([]int, len(columns))
	for _, node := range nodes {
		best, bestFit := 0, 0
		for _, i := range alike[decode.LooseName(node.Name)] {
			if fit := decode.Closeness(columns[i].FieldName(), node.Name); fit > bestFit {
				best, bestFit = i, fit
			}
		}
		if bestFit > 0 && bestFit > closeness[best] {
			matched[best], closeness[best] = node, bestFit
		}
	}
	return matched
}

// bind checks that a node can fill a column, whether or not that is in use. It returns the leaves that must be read.
func bind(c decode.FieldColumn, node *physical.Node, file *physical.File) (b binding, leaves []*physical.Leaf, err error) {
	b.node, b.column = node, c
	if node.Unsupported != "" {
		if c.Kept || c.NotNull {
			return b, nil, sql.Unsupported("%s, in the Parquet column %q,", node.Unsupported, node.Name)
		}
		return b, nil, nil
	}
	conversions, rank, ok := convertNode(node, c.Type, file)
	if !ok {
		return b, nil, sql.Errorf(sql.DatatypeMismatch, "column %q is declared as %s, but the Parquet file has %s", c.Name, c.Type, describe(node)).
			WithHint("Declare it as %s.", naturalType(node))
	}
	if c.Inferred && rounds(naturalType(node).Elem(), c.Type.Elem()) {
		return b, nil, sql.Errorf(sql.DatatypeMismatch, "column %q was taken from another file as %s, but this one has %s", c.Name, c.Type, describe(node)).
			WithHint("Declare the columns, with a type that holds both.")
	}
	switch {
	case c.Kept || !holdsAll(naturalType(node), c.Type):
		b.conversions, b.rank = conversions, rank
		return b, node.Leaves, nil
	case c.NotNull && mayBeNull(node, file):
		return b, node.Leaves[:1], nil
	default:
		return b, nil, nil
	}
}

// mayBeNull is false if the footer shows that a column has no NULL.
func mayBeNull(node *physical.Node, file *physical.File) bool {
	nulls, _, known := file.Nulls(node.Leaves[0])
	return node.Defined > 0 && (!known || nulls > 0 || node.Shape != physical.Scalar)
}

func describe(node *physical.Node) string {
	switch node.Shape {
	case physical.List:
		return "a list of " + describe(node.Children[0])
	case physical.Struct:
		return "a struct"
	case physical.Map:
		return "a map"
	default:
		return naturalType(node).String()
	}
}

func (t *table) Rows() int64 { return t.rows }

func (t *table) Read(ctx context.Context, from int64, limit int, b *feed.Block) (int, error) {
	if from < 0 || from >= t.rows {
		return 0, sql.Errorf(sql.DataException, "the Parquet file has %d rows, and so no row %d", t.rows, from+1)
	}
	runs, rows, err := t.reader.Read(ctx, from, limit, feed.BlockBytes, &b.Buffer)
	if err != nil {
		return 0, err
	}
	b.Part = &part{t.bindings, runs}
	return rows, nil
}

func (t *table) Close() { t.reader = nil }

// fileColumns returns a column for each of a file's.
func fileColumns(source io.ReaderAt, size int64) ([]catalog.Column, error) {
	file, err := physical.Open(source, size)
	if err != nil {
		return nil, err
	}
	var columns []catalog.Column
	for i, name := range decode.ColumnNames(file.Columns, func(n *physical.Node) string { return n.Name }) {
		node := file.Columns[i]
		if name == "" || codec.CheckText([]byte(node.Name)) != nil {
			return nil, sql.Errorf(sql.InvalidObjectDefinition, "the Parquet file has a column named %q", node.Name).WithHint("Declare the columns.")
		}
		columns = append(columns, catalog.Column{Name: name, Type: naturalType(node), Inferred: true})
	}
	return columns, nil
}
