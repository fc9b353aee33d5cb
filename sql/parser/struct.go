package parser

import (
	"fmt"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/weirdb/weir/sql"
)

// The grammar lacks STRUCT<name type, ...>. So all of that becomes one token, which the grammar sees as the word struct.
// The TypeName that it makes of the word is then given a ColumnDef for each field, in place of its modifiers.

const (
	structWord = "struct"
	// maxStructDepth bounds how deeply one STRUCT may lie within others.
	maxStructDepth = 100
)

// IsStruct reports whether a type was written STRUCT<...>.
func IsStruct(n *pg.TypeName) bool { return len(n.Typmods) > 0 && n.Typmods[0].GetColumnDef() != nil }

// StructFields returns the fields of a type that IsStruct.
func StructFields(n *pg.TypeName) []*pg.ColumnDef {
	fields := make([]*pg.ColumnDef, len(n.Typmods))
	for i, node := range n.Typmods {
		fields[i] = node.GetColumnDef()
	}
	return fields
}

// StructEnd returns the position just after the STRUCT<...> that starts at a position in a statement's text.
func StructEnd(text string, start int) (end int, err error) {
	defer sql.Catch(&err)
	rest := text[start:]
	src := &source{text: rest, edited: []byte(rest)}
	return start + src.liftStructs(scan(rest))[0].end, nil
}

// liftStructs returns the tokens with one in place of each STRUCT<...>.
func (s *source) liftStructs(tokens []token) []token {
	p := &parser{source: s, tokens: tokens, stop: token{start: len(s.text)}}
	kept := tokens[:0]
	for !p.done() {
		if !p.atStruct() {
			kept = append(kept, p.next())
			continue
		}
		r := structReader{parser: *p}
		fields, err := r.try()
		switch {
		case err == nil:
			whole := token{kind: pg.Token_IDENT, start: p.pos(), end: r.end}
			s.overwrite([]token{whole}, structWord)
			if s.structs == nil {
				s.structs = map[int][]*pg.Node{}
			}
			s.structs[whole.start] = fields
			kept, p.tokens = append(kept, whole), r.tokens
		case len(kept) > 0 && precedesType(kept[len(kept)-1]):
			panic(err)
		default:
			kept = append(kept, p.next()) // It is a column that is compared with something.
		}
	}
	return kept
}

func (p *parser) atStruct() bool {
	return p.peek(0).kind == pg.Token_IDENT && (p.at(structWord, "<") || p.at(structWord, "<>"))
}

// precedesType reports whether what follows t cannot be an operand.
func precedesType(t token) bool { return t.kind == pg.Token_IDENT || t.kind == pg.Token_TYPECAST }

// A structReader reads one STRUCT<...>, with those inside it.
type structReader struct {
	parser
	// closed counts the characters of the next token, such as >>, that have already closed a STRUCT.
	closed int
	// end is the position after the last > that has been taken.
	end int
}

func (r *structReader) try() (fields []*pg.Node, err error) {
	defer sql.Catch(&err)
	fields = r.fields(1)
	if r.closed > 0 {
		r.fail()
	}
	return fields, nil
}

func (r *structReader) fields(depth int) (fields []*pg.Node) {
	if depth > maxStructDepth {
		panic(sql.Errorf(sql.StatementTooComplex, "a STRUCT can be nested at most %d levels deep", maxStructDepth).At(r.pos()))
	}
	r.expect(structWord, "<")
	for more := true; more; more = r.accept(",") {
		name := r.label()
		def := &pg.ColumnDef{Colname: name.Name, TypeName: r.fieldType(depth), Location: -1}
		fields = append(fields, &pg.Node{Node: &pg.Node_ColumnDef{ColumnDef: def}})
	}
	if !r.closes(0) {
		r.fail()
	}
	r.closed++
	r.end = r.pos() + r.closed
	if r.end == r.peek(0).end {
		r.next()
		r.closed = 0
	}
	return fields
}

// closes reports whether token i is a run of >.
func (r *structReader) closes(i int) bool {
	return i < len(r.tokens) && strings.Trim(r.textOf(r.tokens[i]), ">") == ""
}

func (r *structReader) fieldType(depth int) *pg.TypeName {
	if !r.atStruct() {
		n := r.search(func(i int) bool { return !continuesTypeName(r.tokens[i]) })
		name := r.take(n)
		checkDepth(name.tokens)
		return name.typeName().Node
	}
	n := &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode(structWord)}, Typmods: r.fields(depth + 1), Typemod: -1}
	for r.closed == 0 && r.accept("[", "]") {
		n.ArrayBounds = append(n.ArrayBounds, &pg.Node{Node: &pg.Node_Integer{Integer: &pg.Integer{Ival: -1}}})
	}
	return n
}

func continuesTypeName(t token) bool { return t.isWord() || t.kind == dot || t.nesting() > 0 }

// placeStructs gives their fields to the types in a tree that were written STRUCT<...>.
func (s *source) placeStructs(tree Tree[*pg.Node]) {
	if len(s.structs) == 0 {
		return
	}
	var found []*pg.TypeName
	eachMessage(tree.Node.ProtoReflect(), func(node any) {
		if n, ok := node.(*pg.TypeName); ok && n.Location >= 0 && s.structs[tree.Offset+int(n.Location)] != nil {
			found = append(found, n)
		}
	})
	for _, n := range found {
		n.Typmods = s.structs[tree.Offset+int(n.Location)]
		// The types of the fields were parsed on their own, so their locations mean nothing in this tree.
		eachMessage(n.ProtoReflect(), func(node any) {
			if inner, ok := node.(*pg.TypeName); ok {
				inner.Location = n.Location
			}
		})
	}
}

// withoutStructs returns a copy of an expression that the grammar can write, with a
// stand-in for each STRUCT<...>, and what turns those in its text into the types again.
func withoutStructs(node *pg.Node) (*pg.Node, *strings.Replacer) {
	node = proto.Clone(node).(*pg.Node)
	var pairs []string
	eachMessage(node.ProtoReflect(), func(inner any) {
		n, ok := inner.(*pg.TypeName)
		if !ok || !IsStruct(n) {
			return
		}
		var fields []string
		for _, f := range StructFields(n) {
			cast := &pg.TypeCast{Arg: pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode("x")}, -1), TypeName: f.TypeName}
			written := deparse(&pg.Node{Node: &pg.Node_TypeCast{TypeCast: cast}})
			fields = append(fields, sql.QuoteIdentifier(f.Colname)+" "+strings.TrimPrefix(written, "x::"))
		}
		standIn := fmt.Sprintf("\x01%s %d", structWord, len(pairs))
		pairs = append(pairs, sql.QuoteIdentifier(standIn), structWord+"<"+strings.Join(fields, ", ")+">")
		n.Names, n.Typmods = []*pg.Node{pg.MakeStrNode(standIn)}, nil
	})
	return node, strings.NewReplacer(pairs...)
}
