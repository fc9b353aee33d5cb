package parser

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

// byGrammar parses all the remaining tokens as one of PostgreSQL's statements.
func (p *parser) byGrammar() Statement {
	head := *p
	emit := p.emit()
	emitted := emit != Emit{}
	s := converter{p.grammar("", "")}.statement()
	if s == nil {
		pos := head.pos()
		panic(sql.Unsupported("%s", head.leadingKeywords()).At(pos))
	}
	if q, ok := s.(*Query); ok {
		q.Emit = emit
	} else if emitted {
		p.fail()
	}
	return s
}

// leadingKeywords names a statement by the words that it starts with.
func (p *parser) leadingKeywords() string {
	words := []string{strings.ToUpper(p.textOf(p.next()))}
	if words[0] == "CREATE" || words[0] == "ALTER" || words[0] == "DROP" {
		p.accept("or", "replace")
		words = append(words, strings.ToUpper(p.textOf(p.peek(0))))
	}
	return strings.Join(words, " ")
}

// A converter turns one of the grammar's statements into a plain struct. What
// the struct cannot hold it refuses.
type converter struct{ Tree[*pg.Node] }

// statement returns nil for a kind of statement that Weir lacks.
func (c converter) statement() Statement {
	switch n := c.Node.Node.(type) {
	case *pg.Node_SelectStmt:
		return c.query(n.SelectStmt)
	case *pg.Node_InsertStmt:
		return &Write{Tree: c.Tree, Action: Insert, Table: c.relation(n.InsertStmt.Relation)}
	case *pg.Node_UpdateStmt:
		return &Write{Tree: c.Tree, Action: Update, Table: c.relation(n.UpdateStmt.Relation)}
	case *pg.Node_DeleteStmt:
		return &Write{Tree: c.Tree, Action: Delete, Table: c.relation(n.DeleteStmt.Relation)}
	case *pg.Node_MergeStmt:
		return &Write{Tree: c.Tree, Action: Merge, Table: c.relation(n.MergeStmt.Relation)}
	case *pg.Node_CopyStmt:
		return c.copy(n.CopyStmt)
	}
	for _, convert := range []func() Statement{c.sessionStatement, c.definition, c.alteration, c.typeStatement, c.accessStatement} {
		if s := convert(); s != nil {
			return s
		}
	}
	return nil
}

// query converts a SELECT, which with INTO is CREATE TABLE AS.
func (c converter) query(n *pg.SelectStmt) Statement {
	q := &Query{Tree: subtree(c.Tree, n)}
	for n.Larg != nil {
		n = n.Larg
	}
	into := n.IntoClause
	if into == nil {
		return q
	}
	n.IntoClause = nil
	return &CreateTableAs{Name: c.newRelation(into.Rel), Query: q}
}

func (c converter) copy(n *pg.CopyStmt) Statement {
	if n.IsProgram || n.Filename != "" {
		panic(sql.Unsupported("COPY with a file or program on the server").WithHint(`Use STDIN or STDOUT, or psql's \copy.`))
	}
	refuseIf(n.WhereClause != nil, "COPY ... WHERE")
	s := &Copy{From: n.IsFrom, Columns: idents(n.Attlist, -1), Options: c.options(n.Options)}
	if n.Relation != nil {
		s.Table = c.relation(n.Relation)
		if !n.IsFrom {
			s.Source = selectAll(s.Table, s.Columns)
		}
	}
	return s
}

func refuseIf(present bool, feature string) {
	if present {
		panic(sql.Unsupported("%s", feature))
	}
}

func (c converter) pos(location int32) int {
	if location < 0 {
		return -1
	}
	return c.Offset + int(location)
}

func (c converter) relation(n *pg.RangeVar) Name {
	return Name{Database: n.Catalogname, Schema: n.Schemaname, Name: n.Relname, Pos: c.pos(n.Location)}
}

// newRelation is relation for the name of one that the statement makes, perhaps as TEMPORARY.
func (c converter) newRelation(n *pg.RangeVar) Name {
	if n.Relpersistence == "t" {
		return temporaryName(c.relation(n))
	}
	return c.relation(n)
}

func (c converter) relations(nodes []*pg.Node) []Name {
	names := make([]Name, len(nodes))
	for i, n := range nodes {
		names[i] = c.objectName(n)
	}
	return names
}

// objectName converts a name in any of the grammar's forms.
func (c converter) objectName(n *pg.Node) Name {
	if relation := n.GetRangeVar(); relation != nil {
		return c.relation(relation)
	}
	if t := n.GetTypeName(); t != nil {
		refuseIf(len(t.ArrayBounds) > 0, "naming an array type in this statement")
		return dottedName(t.Names)
	}
	if function := n.GetObjectWithArgs(); function != nil {
		return c.functionName(function)
	}
	if list := n.GetList(); list != nil {
		return dottedName(list.Items)
	}
	return Name{Name: n.GetString_().GetSval(), Pos: -1}
}

func dottedName(parts []*pg.Node) Name {
	if len(parts) > 3 {
		panic(sql.Errorf(sql.SyntaxError, "improper relation name (too many dotted names)"))
	}
	name := Name{Pos: -1}
	for _, part := range parts {
		name.Database, name.Schema, name.Name = name.Schema, name.Name, part.GetString_().GetSval()
	}
	return name
}

func idents(nodes []*pg.Node, pos int) []Ident {
	var list []Ident
	for _, n := range nodes {
		list = append(list, Ident{Name: n.GetString_().GetSval(), Pos: pos})
	}
	return list
}

// expr converts an expression that a definition keeps. It returns nil for none.
func (c converter) expr(n *pg.Node, location int32) *Expr {
	if n == nil {
		return nil
	}
	return &Expr{Tree: subtree(c.Tree, n), Text: deparse(n), Pos: c.pos(location)}
}

func (c converter) options(nodes []*pg.Node) []Option {
	var options []Option
	for _, n := range nodes {
		def := n.GetDefElem()
		o := Option{Name: def.Defname, Value: "true", Pos: c.pos(def.Location)}
		if def.Defnamespace != "" {
			o.Name = def.Defnamespace + "." + o.Name
		}
		if def.Arg != nil {
			o.Value = optionValue(def.Arg)
		}
		options = append(options, o)
	}
	return options
}

func optionValue(n *pg.Node) string {
	switch v := n.Node.(type) {
	case *pg.Node_String_:
		return v.String_.Sval
	case *pg.Node_Integer:
		return strconv.Itoa(int(v.Integer.Ival))
	case *pg.Node_Float:
		return v.Float.Fval
	case *pg.Node_Boolean:
		return strconv.FormatBool(v.Boolean.Boolval)
	case *pg.Node_AStar:
		return "*"
	case *pg.Node_AConst:
		return constantText(v.AConst)
	case *pg.Node_TypeCast: // SET TIME ZONE INTERVAL '...'
		return zoneInterval(v.TypeCast)
	case *pg.Node_TypeName:
		return optionValue(v.TypeName.Names[len(v.TypeName.Names)-1])
	case *pg.Node_List:
		return strings.Join(optionValues(v.List.Items), ",")
	default:
		panic(sql.Unsupported("this kind of option value"))
	}
}

func optionValues(nodes []*pg.Node) []string {
	var values []string
	for _, n := range nodes {
		values = append(values, optionValue(n))
	}
	return values
}

func constantText(n *pg.A_Const) string {
	switch v := n.Val.(type) {
	case *pg.A_Const_Ival:
		return strconv.Itoa(int(v.Ival.Ival))
	case *pg.A_Const_Fval:
		return v.Fval.Fval
	default:
		return n.GetSval().GetSval()
	}
}

// enumWords returns the name of one of the grammar's constants as words.
func enumWords(name, prefix string) string {
	return strings.ReplaceAll(strings.TrimPrefix(name, prefix), "_", " ")
}
