package parser

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

// Function is the kind of object that CREATE FUNCTION makes. A statement may also call it a routine.
const Function Kind = "function"

// CreateFunction is CREATE FUNCTION, in the language sql.
type CreateFunction struct {
	written
	Name    Name
	Replace bool
	// Parameters has the columns of RETURNS TABLE last.
	Parameters []Parameter
	// Returns is nil if the outputs alone say what the result is. Set says that there may be any number of results.
	Returns *TypeName
	Set     bool
	Body    Body
	Options FunctionOptions
}

// A Parameter is one of a function's. Its name may be empty, and its mode has the catalog's values.
type Parameter struct {
	Name, Mode string
	Type       *TypeName
	Default    *Expr
}

// A Body is what a function computes.
type Body struct {
	// Form has the catalog's values.
	Form string
	// Query has the locations that parsing its own text gives. RETURN x is the query that ReturnQuery gives for x.
	Query *Query
	// Before and After are what a string has around the query.
	Before, After string
}

// FunctionOptions holds the clauses that describe a function. Those that were left out are zero.
// It is also the Change that ALTER FUNCTION makes with them.
type FunctionOptions struct {
	// Volatility and Parallel are in lower case.
	Volatility, Parallel string
	Strict, Leakproof    *bool
	Cost, Rows           float64
	SearchPath           *SearchPath
}

func (FunctionOptions) change() {}

// A SearchPath is a function's SET search_path. With Current it is the session's. With Reset the function has none.
type SearchPath struct {
	Schemas        []string
	Current, Reset bool
}

// A Signature lists the types of the inputs that follow a function's name.
type Signature struct {
	Written []*TypeName
	// Known stands in for Written in a statement that has no text.
	Known []sql.Type
}

// opensBody reports whether token i is the ATOMIC of BEGIN ATOMIC, in a statement that starts with the first token.
func opensBody(tokens []token, i int) bool {
	return tokens[0].kind == pg.Token_CREATE && i > 0 && tokens[i].kind == pg.Token_ATOMIC && tokens[i-1].kind == pg.Token_BEGIN_P &&
		slices.ContainsFunc(tokens[1:min(i, 4)], func(t token) bool { return t.kind == pg.Token_FUNCTION || t.kind == pg.Token_PROCEDURE })
}

// closesBody reports whether token i is the END of such a body. Each statement in that ends with a semicolon, so no other END follows one.
func closesBody(tokens []token, i int) bool {
	return tokens[i].kind == pg.Token_END_P && (tokens[i-1].kind == semicolon || opensBody(tokens, i-1))
}

// createFunction parses what follows CREATE FUNCTION. The body is parsed apart from the rest, since it may have streaming syntax.
func (p *parser) createFunction(replace bool) Statement {
	parameters := p.find("(")
	unquoted := p.search(func(i int) bool { return i > parameters && (p.atIndex(i, "return") || p.atIndex(i, "begin", "atomic")) })
	head := p.take(unquoted)
	head.checkLanguage()
	tokens := head.tokens
	c := converter{head.grammar("CREATE FUNCTION ", "")}
	n := c.Node.GetCreateFunctionStmt()
	s := &CreateFunction{Name: dottedName(n.Funcname), Replace: replace, Set: n.ReturnType.GetSetof(), Options: c.functionOptions(n.Options)}
	s.Name.Pos = tokens[0].start
	for _, node := range n.Parameters {
		s.Parameters = append(s.Parameters, c.parameter(node.GetFunctionParameter()))
	}
	if n.ReturnType != nil {
		n.ReturnType.Setof = false
		s.Returns = &TypeName{subtree(c.Tree, n.ReturnType)}
	}
	switch quoted := findOption(n.Options, "as"); {
	case quoted != nil && !p.done():
		panic(sql.Errorf(sql.InvalidFunctionDefinition, "duplicate function body specified"))
	case !p.done():
		s.Body = p.unquotedBody()
	case findOption(n.Options, "language") == nil:
		panic(sql.Errorf(sql.InvalidFunctionDefinition, "no language specified"))
	case quoted == nil:
		panic(sql.Errorf(sql.InvalidFunctionDefinition, "no function body specified"))
	default:
		s.Body = p.quotedBody(optionValues(quoted.Arg.GetList().Items), c.pos(quoted.Location))
	}
	return s
}

// checkLanguage refuses any but sql. That comes before the grammar, which does not know the clauses that other systems have for those.
func (p *parser) checkLanguage() {
	parameters := p.find("(")
	i := p.search(func(i int) bool { return i > parameters && p.atIndex(i, "language") && !p.atIndex(i+1, "language") })
	if i+1 >= len(p.tokens) {
		return
	}
	if name := strings.Trim(p.textOf(p.tokens[i+1]), `'"`); !strings.EqualFold(name, "sql") {
		panic(sql.Unsupported("a function in the language %s", name).At(p.tokens[i+1].start).WithHint("Write it in LANGUAGE sql."))
	}
}

func findOption(nodes []*pg.Node, name string) *pg.DefElem {
	if i := slices.IndexFunc(nodes, func(n *pg.Node) bool { return n.GetDefElem().Defname == name }); i >= 0 {
		return nodes[i].GetDefElem()
	}
	return nil
}

var parameterModes = map[pg.FunctionParameterMode]string{
	pg.FunctionParameterMode_FUNC_PARAM_OUT: "o", pg.FunctionParameterMode_FUNC_PARAM_INOUT: "b",
	pg.FunctionParameterMode_FUNC_PARAM_VARIADIC: "v", pg.FunctionParameterMode_FUNC_PARAM_TABLE: "t",
}

func (c converter) parameter(n *pg.FunctionParameter) Parameter {
	return Parameter{Name: n.Name, Mode: cmp.Or(parameterModes[n.Mode], "i"), Type: &TypeName{subtree(c.Tree, n.ArgType)}, Default: c.expr(n.Defexpr, -1)}
}

func (c converter) functionOptions(nodes []*pg.Node) (options FunctionOptions) {
	for _, node := range nodes {
		def := node.GetDefElem()
		if def.Defname != "set" && findOption(nodes, def.Defname) != def {
			panic(sql.Errorf(sql.SyntaxError, "conflicting or redundant options").At(c.pos(def.Location)))
		}
		on := def.Arg.GetBoolean().GetBoolval()
		switch def.Defname {
		case "as", "language":
		case "volatility":
			options.Volatility = optionValue(def.Arg)
		case "parallel":
			options.Parallel = optionValue(def.Arg)
			if !slices.Contains([]string{"safe", "restricted", "unsafe"}, options.Parallel) {
				panic(sql.Errorf(sql.SyntaxError, `parameter "parallel" must be SAFE, RESTRICTED, or UNSAFE`))
			}
		case "strict":
			options.Strict = &on
		case "leakproof":
			options.Leakproof = &on
		case "cost":
			options.Cost = positiveOption(def)
		case "rows":
			options.Rows = positiveOption(def)
		case "security":
			refuseIf(on, "SECURITY DEFINER")
		case "set":
			options.SearchPath = functionSetting(def.Arg.GetVariableSetStmt())
		default:
			panic(sql.Unsupported("a function with %s", strings.ToUpper(def.Defname)).At(c.pos(def.Location)))
		}
	}
	return options
}

func positiveOption(def *pg.DefElem) float64 {
	value, err := strconv.ParseFloat(optionValue(def.Arg), 32)
	if err != nil || value <= 0 {
		panic(sql.Errorf(sql.InvalidParameterValue, "%s must be positive", strings.ToUpper(def.Defname)))
	}
	return value
}

func functionSetting(n *pg.VariableSetStmt) *SearchPath {
	refuseIf(n.Kind != pg.VariableSetKind_VAR_RESET_ALL && !strings.EqualFold(n.Name, "search_path"), "a function that sets "+n.Name)
	switch n.Kind {
	case pg.VariableSetKind_VAR_SET_VALUE:
		return &SearchPath{Schemas: optionValues(n.Args)}
	case pg.VariableSetKind_VAR_SET_CURRENT:
		return &SearchPath{Current: true}
	default:
		return &SearchPath{Reset: true}
	}
}

// RETURN x is kept as a query, between these.
const returnPrefix, returnSuffix = "SELECT ", " AS result"

// ReturnQuery returns the query that stands for RETURN of an expression.
func ReturnQuery(expression string) string { return returnPrefix + expression + returnSuffix }

// ReturnedExpr undoes ReturnQuery.
func ReturnedExpr(query string) string {
	return strings.TrimSuffix(strings.TrimPrefix(query, returnPrefix), returnSuffix)
}

// unquotedBody parses all the remaining tokens as RETURN or BEGIN ATOMIC.
func (p *parser) unquotedBody() Body {
	if p.accept("return") {
		if p.startsQuery(0) {
			p.fail()
		}
		e := p.expr()
		return Body{Form: "return", Query: bodyQuery(ReturnQuery(e.Text), e.Pos-len(returnPrefix)).Query}
	}
	p.expect("begin", "atomic")
	if !p.acceptLast("end") {
		panic(p.syntaxError(p.stop))
	}
	text, start := "", p.pos()
	if !p.done() {
		if p.tokens[len(p.tokens)-1].kind != semicolon {
			panic(p.syntaxError(p.stop))
		}
		text = p.take(len(p.tokens)).remainingText()
	}
	return Body{Form: "atomic", Query: bodyQuery(text, start).Query}
}

// quotedBody parses the strings of the AS that is at a position.
func (p *parser) quotedBody(texts []string, pos int) Body {
	if len(texts) != 1 {
		panic(sql.Errorf(sql.InvalidFunctionDefinition, `only one AS item needed for language "sql"`))
	}
	// A string with escapes is not in the statement as it is, so positions in it are only near.
	return bodyQuery(texts[0], pos+max(strings.Index(p.text[pos:], texts[0]), 0))
}

// bodyQuery parses a body that starts at an offset in the statement.
func bodyQuery(text string, offset int) Body {
	statements, err := ParseScript(text)
	if err != nil {
		failure := *err.(*sql.Error) //nolint:errorlint // ParseScript returns no other kind, and wraps none.
		if failure.Position > 0 {
			failure.Position += offset
		}
		panic(&failure)
	}
	for _, s := range statements {
		checkOnlyReads(s.Statement)
	}
	refuseIf(len(statements) == 0, "a function whose body is empty")
	refuseIf(len(statements) > 1, "a function whose body has several statements")
	q, start := statements[0].Statement.(*Query), statements[0].Offset
	q.Offset += offset
	return Body{Form: "quoted", Query: q, Before: text[:start], After: text[start+len(q.Text()):]}
}

func checkOnlyReads(statement Statement) {
	const writes = "a function whose body writes"
	_, isWrite := statement.(*Write)
	refuseIf(isWrite, writes)
	q, isQuery := statement.(*Query)
	refuseIf(!isQuery, "a function whose body has a statement other than a query")
	refuseIf(q.Emit != Emit{}, "EMIT in a function")
	eachMessage(q.Node.ProtoReflect(), func(node any) {
		switch n := node.(type) {
		case *pg.CommonTableExpr:
			refuseIf(n.Ctequery.GetSelectStmt() == nil, writes)
		case *pg.LockingClause:
			panic(sql.Unsupported("a function whose body locks rows"))
		}
	})
}

// functionName converts the name of a function that exists, with its Signature if one was written.
func (c converter) functionName(n *pg.ObjectWithArgs) Name {
	name := dottedName(n.Objname)
	if n.ArgsUnspecified {
		return name
	}
	name.Signature = &Signature{}
	for _, arg := range n.Objargs {
		name.Signature.Written = append(name.Signature.Written, &TypeName{subtree(c.Tree, arg.GetTypeName())})
	}
	return name
}

func (c converter) alterFunction(n *pg.AlterFunctionStmt) Statement {
	return &Alter{Kind: kindOf(n.Objtype, "ALTER"), Name: c.functionName(n.Func), Changes: []Change{c.functionOptions(n.Actions)}}
}

// functionReference parses all the remaining tokens as a function's name, and perhaps its Signature.
func (p *parser) functionReference() Name {
	first := p.peek(0)
	drop := converter{p.grammar("DROP FUNCTION ", "")}.statement().(*Drop)
	if len(drop.Names) > 1 || drop.IfExists || drop.Cascade {
		panic(p.syntaxError(first))
	}
	return drop.Names[0]
}

// ParseFunctionName parses a function's name, and perhaps its Signature, such as "public.f(integer, text)".
func ParseFunctionName(text string) (name Name, err error) {
	defer sql.Catch(&err)
	tokens := scan(text)
	checkDepth(tokens)
	p := &parser{source: &source{text: text, edited: []byte(text)}, tokens: tokens, stop: token{start: len(text)}}
	return p.functionReference(), nil
}
