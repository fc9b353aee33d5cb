package parquet

import (
	"cmp"
	"fmt"

	"github.com/parquet-go/parquet-go"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

// The options of a sink.
const (
	optionScale = "numeric.scale"
	optionUUID  = "uuid.type"
	optionTime  = "time.type"
)

var sinkOptions = []string{optionScale, optionUUID, optionTime}

const (
	// maxPrecision is the most digits that Spark reads, and that DuckDB reads exactly.
	maxPrecision = 38
	// defaultScale is for a numeric whose scale is not known. Spark has the same.
	defaultScale = 18
	// maxProvenScale leaves ten digits before the point.
	maxProvenScale = 28
	int32Digits    = 9
)

// A column is one of a sink's, with the form in which it is written.
type column struct {
	encode.Column
	// isList says that the column is an array, and written as a list. Then the rest describes its elements.
	isList bool
	scalar sql.Type
	leaf   parquet.Node
	// asText says that a value is written as its text.
	asText bool
	// decimal is set for a numeric.
	decimal *decimal
}

// A decimal is the Parquet type of a numeric column. All the files of a sink have the same.
type decimal struct {
	precision, scale int
	// rounds says that digits beyond the scale may be dropped.
	rounds bool
}

// A layout is what the options of a sink choose.
type layout struct {
	// scale is that of the decimals whose own is not known, and chosen says that the user gave it.
	scale  int
	chosen bool
	// Spark refuses a file that has either of Parquet's types UUID and TIME, so these are strings by default.
	uuidAsText, timeAsText bool
}

func columnsOf(spec *encode.Spec, options option.Set) ([]column, error) {
	scale, err1 := options.Count(optionScale, defaultScale)
	uuid, err2 := options.Choice(optionUUID, "string", "string", "uuid")
	clock, err3 := options.Choice(optionTime, "string", "string", "time")
	if err := cmp.Or(err1, err2, err3); err != nil {
		return nil, err
	}
	if scale > maxPrecision {
		return nil, options.Invalid(optionScale, fmt.Sprint("at most ", maxPrecision))
	}
	l := layout{scale: int(scale), chosen: options[optionScale] != "", uuidAsText: uuid == "string", timeAsText: clock == "string"}
	var columns []column
	for _, c := range spec.Columns {
		columns = append(columns, l.column(c, spec.Fractions[c.Index]))
	}
	return columns, nil
}

// leaves has the kinds that have a type in Parquet, but for numeric.
var leaves = map[sql.Kind]parquet.Node{
	sql.Bool: parquet.Leaf(parquet.BooleanType), sql.Int2: parquet.Int(16), sql.Int4: parquet.Int(32), sql.Int8: parquet.Int(64),
	sql.Float4: parquet.Leaf(parquet.FloatType), sql.Float8: parquet.Leaf(parquet.DoubleType), sql.Bytea: parquet.Leaf(parquet.ByteArrayType),
	sql.Date: parquet.Date(), sql.Time: parquet.TimeAdjusted(parquet.Microsecond, false), sql.UUID: parquet.UUID(),
	sql.Timestamp: parquet.TimestampAdjusted(parquet.Microsecond, false), sql.Timestamptz: parquet.Timestamp(parquet.Microsecond),
}

func (l layout) column(of encode.Column, fraction catalog.Fraction) column {
	c := column{Column: of, isList: of.Type.Array, scalar: of.Type.Elem(), leaf: leaves[of.Type.Kind]}
	switch kind := of.Type.Kind; {
	case kind == sql.Numeric:
		c.decimal = l.decimal(c.scalar, fraction)
		c.leaf = c.decimal.leaf()
	case kind == sql.JSON || kind == sql.JSONB || of.Type.IsComposite():
		c.leaf, c.asText = parquet.JSON(), true
	case kind == sql.Record && c.isList:
		c.leaf, c.asText, c.isList, c.scalar = parquet.JSON(), true, false, of.Type
	case c.leaf == nil, kind == sql.UUID && l.uuidAsText, kind == sql.Time && l.timeAsText:
		c.leaf, c.asText = parquet.String(), true
	}
	return c
}

func (l layout) decimal(t sql.Type, fraction catalog.Fraction) *decimal {
	if precision, scale, declared := t.PrecisionScale(); declared {
		// Parquet's scale lies from zero to the precision, where PostgreSQL's need not.
		precision = max(precision, precision-scale, scale)
		scale = max(scale, 0)
		if precision <= maxPrecision {
			return &decimal{precision: precision, scale: scale}
		}
		fraction = catalog.Fraction{Exact: true, Bounded: true, Scale: scale}
	}
	if fraction.Bounded && fraction.Scale <= maxProvenScale {
		return &decimal{precision: maxPrecision, scale: fraction.Scale}
	}
	return &decimal{precision: maxPrecision, scale: l.scale, rounds: l.chosen || !fraction.Exact}
}

// leaf returns the layout that Spark itself writes, which is the one that all readers take.
func (d *decimal) leaf() parquet.Node {
	switch {
	case d.precision <= int32Digits:
		return parquet.Decimal(d.scale, d.precision, parquet.Int32Type)
	case d.precision <= int64Digits:
		return parquet.Decimal(d.scale, d.precision, parquet.Int64Type)
	default:
		return parquet.Decimal(d.scale, d.precision, parquet.FixedLenByteArrayType(wideDecimalBytes))
	}
}

// An orderedGroup keeps its fields in the columns' order, where a Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// writerOptions returns the schema of a sink's files, with the settings that most readers take: pages of version 1, plain values and Snappy.
func writerOptions(name string, columns []column) []parquet.WriterOption {
	options := []parquet.WriterOption{parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1)}
	root := orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		node, path := parquet.Optional(parquet.Encoded(c.leaf, &parquet.Plain)), []string{c.Name}
		if c.isList {
			node, path = parquet.Optional(parquet.List(node)), []string{c.Name, "list", "element"}
		}
		if mayBeLarge(c.scalar) {
			// The writer would keep the least and greatest value of each page and row group, whole, until the file ends.
			options = append(options, parquet.SkipPageBounds(path...), parquet.SkipPageStatistics(path...))
		}
		root.Group[c.Name] = node
		root.fields = append(root.fields, parquet.Group{c.Name: node}.Fields()...)
	}
	return append(options, parquet.NewSchema(name, root))
}

// mayBeLarge reports whether nothing bounds the size of a type's values.
func mayBeLarge(t sql.Type) bool {
	return t.Array || t == sql.Varchar.Type() || isAnyOf(t, sql.Text, sql.Bytea, sql.JSON, sql.JSONB, sql.Record)
}
