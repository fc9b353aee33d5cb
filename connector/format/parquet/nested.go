package parquet

import (
	"errors"
	"slices"
	"time"

	"github.com/weirdb/weir/connector/format/parquet/internal/physical"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/json"
)

// convertNode returns a conversion for each leaf of a column, if the column can have a type.
// For an array, it also returns how many levels of lists become dimensions.
func convertNode(node *physical.Node, to sql.Type, file *physical.File) (_ []conversion, rank int, ok bool) {
	// The elements of an array of JSON may themselves be lists.
	for to.Array && node.Shape == physical.List && rank < array.MaxRank && (rank == 0 || !isJSON(to.Elem())) {
		node = node.Children[0]
		rank++
	}
	if rank > 0 {
		to = to.Elem()
	}
	if node.Shape == physical.Scalar {
		c, ok := convertLeaf(node.Leaves[0], to, file)
		return []conversion{c}, rank, ok
	}
	var conversions []conversion
	for _, leaf := range node.Leaves {
		t, lift := natural(leaf, calendarOf(file))
		conversions = append(conversions, conversion{lift: lift, natural: t, target: t})
	}
	return conversions, rank, isJSON(to) || isString(to) || to.IsComposite() && node.Shape != physical.List
}

// A cursor moves through the entries of one leaf.
type cursor struct {
	run  *physical.Run
	leaf *physical.Leaf
	// values has a value or NULL for each entry, and failures those that are still to come.
	values   *sql.Vector
	failures []failure
	// The present row's entries are left from next up to end.
	next, end int
}

func (c *cursor) definition() int32 {
	if c.run.Definitions == nil {
		return c.leaf.MaxDefinition
	}
	return c.run.Definitions[c.next]
}

// continues reports whether the next entry belongs to the list that repeats at a level.
func (c *cursor) continues(level int32) bool {
	return c.next < c.end && c.run.Repetitions[c.next] >= level
}

// nextRow moves to the next row, and returns the first failure among its values.
func (c *cursor) nextRow() (err error) {
	c.next = c.end
	c.end++
	for c.end < len(c.run.Repetitions) && c.run.Repetitions[c.end] > 0 {
		c.end++
	}
	for ; len(c.failures) > 0 && c.failures[0].index < c.end; c.failures = c.failures[1:] {
		if err == nil {
			err = c.failures[0].err
		}
	}
	return err
}

// An assembler puts the rows of a nested column together from its leaves.
// Each method takes the cursors of a node's leaves, and moves them past one of its values.
type assembler struct {
	speller *decode.Speller
	cursors []cursor
	text    []byte
	// spelled counts the bytes of JSON that the column has had in this block, before text.
	spelled int

	builder array.Builder
	dims    []array.Dim
	// element holds an array's element that is read from its JSON.
	element *sql.Vector
}

// maxSpelledBytes bounds the JSON of one column in one block.
const maxSpelledBytes = 256 << 20

var (
	errTooLarge = errors.New("the value is too large as JSON")
	errLevels   = errors.New("the Parquet file is damaged: the parts of a nested value do not agree")
	errRagged   = errors.New("the lists in a list differ in length or are NULL, which an array cannot hold; jsonb can")
)

// assemble gives an empty vector the rows of a nested column, and returns those that failed.
func (p *parser) assemble(dst *sql.Vector, b *binding, runs []physical.Run, rows int) (failures []failure) {
	a := &p.assembler
	a.spelled = 0
	a.cursors = slices.Grow(a.cursors[:0], len(runs))[:len(runs)]
	for i, leaf := range b.node.Leaves {
		values := emptied(a.cursors[i].values, b.conversions[i].target)
		failed := p.convertRun(values, &runs[i], leaf, b.conversions[i])
		a.cursors[i] = cursor{run: &runs[i], leaf: leaf, values: values, failures: failed}
	}
	for row := range rows {
		if err := a.addRow(dst, b); err != nil {
			dst.Truncate(row)
			dst.AppendNull()
			failures = append(failures, failure{row, err})
		}
	}
	return failures
}

func (a *assembler) addRow(dst *sql.Vector, b *binding) (err error) {
	for i := range a.cursors {
		if failed := a.cursors[i].nextRow(); err == nil {
			err = failed
		}
	}
	if err != nil {
		return err
	}
	if b.rank > 0 {
		err = a.addArray(dst, b.node, b.rank)
	} else {
		err = a.addDocument(dst, b.node, a.cursors)
	}
	if err == nil && slices.ContainsFunc(a.cursors, func(c cursor) bool { return c.next != c.end }) {
		return errLevels
	}
	return err
}

// A presence says what a node's next value is.
type presence int

const (
	absent presence = iota // NULL
	empty                  // a list or a map with nothing in it
	present
)

// begin looks at a node's next value, and moves past it unless it is present.
func begin(node *physical.Node, cursors []cursor) (presence, error) {
	if slices.ContainsFunc(cursors, func(c cursor) bool { return c.next == c.end }) {
		return absent, errLevels
	}
	found := absent
	switch level := cursors[0].definition(); {
	case level < node.Defined:
	case level == node.Defined && (node.Shape == physical.List || node.Shape == physical.Map):
		found = empty
	default:
		return present, nil
	}
	for i := range cursors {
		cursors[i].next++
	}
	return found, nil
}

// addDocument appends a node's value to a vector of JSON, of text or of a composite type.
func (a *assembler) addDocument(dst *sql.Vector, node *physical.Node, cursors []cursor) error {
	a.text = a.text[:0]
	if err := a.spell(node, cursors); err != nil {
		return err
	}
	a.spelled += len(a.text)
	if string(a.text) == "null" {
		dst.AppendNull()
		return nil
	}
	if dst.Type.IsComposite() {
		return a.speller.Text(dst, a.text)
	}
	return codec.ParseInto(dst, a.text, nil)
}

// spell appends a node's value to a.text as JSON.
func (a *assembler) spell(node *physical.Node, cursors []cursor) error {
	found, err := begin(node, cursors)
	if err != nil || found == absent {
		a.text = append(a.text, "null"...)
		return err
	}
	switch node.Shape {
	case physical.Scalar:
		c := &cursors[0]
		a.text = codec.AppendJSON(a.text, c.values.Type, c.values.Value(c.next), time.UTC)
		c.next++
		return nil
	case physical.Struct:
		return a.spellStruct(node, cursors)
	default:
		return a.spellItems(node, cursors, found == present)
	}
}

func (a *assembler) spellStruct(node *physical.Node, cursors []cursor) error {
	separator := byte('{')
	for _, field := range node.Children {
		// The file holds a field's name once, but JSON repeats it for each struct.
		if len(a.text)+a.spelled > maxSpelledBytes {
			return errTooLarge
		}
		a.text = json.AppendQuoted(append(a.text, separator), []byte(field.Name))
		a.text = append(a.text, ':')
		if err := a.spell(field, cursors[:len(field.Leaves)]); err != nil {
			return err
		}
		cursors, separator = cursors[len(field.Leaves):], ','
	}
	a.text = append(a.text, '}')
	return nil
}

// spellItems spells a list as an array, and a map as an object.
func (a *assembler) spellItems(node *physical.Node, cursors []cursor, more bool) error {
	brackets, item := "[]", node.Children[len(node.Children)-1]
	if node.Shape == physical.Map {
		brackets = "{}"
	}
	keyLeaves := len(cursors) - len(item.Leaves)
	a.text = append(a.text, brackets[0])
	for more {
		if node.Shape == physical.Map {
			if err := a.spellKey(node.Children[0], cursors[:keyLeaves]); err != nil {
				return err
			}
		}
		if err := a.spell(item, cursors[keyLeaves:]); err != nil {
			return err
		}
		more = cursors[0].continues(node.Repeats)
		if more {
			a.text = append(a.text, ',')
		}
	}
	a.text = append(a.text, brackets[1])
	return nil
}

// spellKey spells a map's key as a string, whatever its type.
func (a *assembler) spellKey(node *physical.Node, cursors []cursor) error {
	start := len(a.text)
	if err := a.spell(node, cursors); err != nil {
		return err
	}
	if a.text[start] != '"' {
		a.text = json.AppendQuoted(a.text[:start], slices.Clone(a.text[start:]))
	}
	a.text = append(a.text, ':')
	return nil
}

func (a *assembler) addArray(dst *sql.Vector, node *physical.Node, rank int) error {
	if a.cursors[0].definition() < node.Defined {
		_, err := begin(node, a.cursors)
		dst.AppendNull()
		return err
	}
	a.builder.Reset(dst.Type.Elem())
	a.element = emptied(a.element, dst.Type.Elem())
	a.dims = slices.Grow(a.dims[:0], rank)[:rank]
	clear(a.dims)
	if err := a.addElements(node, a.dims); err != nil {
		return err
	}
	dst.Data = a.builder.AppendShaped(dst.Data, a.dims)
	dst.EndBytes()
	return nil
}

// addElements gives the builder the elements of a value that has the given dimensions. The first list of each sets its length.
func (a *assembler) addElements(node *physical.Node, dims []array.Dim) error {
	if len(dims) == 0 {
		return a.addElement(node)
	}
	found, err := begin(node, a.cursors)
	if err != nil {
		return err
	}
	dim := array.Dim{Lower: 1}
	for more := found == present; more; more = a.cursors[0].continues(node.Repeats) {
		if err := a.addElements(node.Children[0], dims[1:]); err != nil {
			return err
		}
		dim.Len++
	}
	if found == absent || (dims[0] != array.Dim{} && dims[0] != dim) {
		return errRagged
	}
	dims[0] = dim
	return nil
}

func (a *assembler) addElement(node *physical.Node) error {
	if node.Shape != physical.Scalar {
		a.element.Reset()
		if err := a.addDocument(a.element, node, a.cursors); err != nil {
			return err
		}
		a.builder.Add(a.element.Value(0))
		return nil
	}
	c := &a.cursors[0]
	a.builder.Add(c.values.Value(c.next))
	c.next++
	return nil
}
