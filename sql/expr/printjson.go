package expr

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// isSQLJSON reports whether a call stands for a SQL/JSON constructor or query function.
func isSQLJSON(e *Expr) bool {
	switch e.Func {
	case function.JSONObject, function.JSONArray, function.UniqueJSON, function.JSONExists.ID(), function.JSONValue.ID(), function.JSONQuery.ID():
		return true
	default:
		return false
	}
}

func (p *printer) printIf(wanted bool, text string) {
	if wanted {
		p.print(text)
	}
}

func (p *printer) sqlJSON(e *Expr) {
	switch args := e.Args; e.Func {
	case function.UniqueJSON:
		p.print("JSON(", args[0], "::text WITH UNIQUE KEYS)")
	case function.JSONArray:
		p.print("JSON_ARRAY(", args[1:])
		p.printIf(len(args) > 1 && !args[0].IsTrue(), " NULL ON NULL")
		p.print(" RETURNING ", e.Type.String(), ")")
	case function.JSONObject:
		p.print("JSON_OBJECT(")
		for i := 2; i < len(args); i += 2 {
			p.printIf(i > 2, ", ")
			p.print(args[i], " : ", args[i+1])
		}
		p.printIf(args[0].IsTrue(), " ABSENT ON NULL")
		p.printIf(args[1].IsTrue(), " WITH UNIQUE KEYS")
		p.print(" RETURNING ", e.Type.String(), ")")
	default:
		p.jsonQuery(jsonQueryOf(e))
	}
}

func (p *printer) jsonQuery(q JSONQuery) {
	p.print(q.Kind.String(), "(", []*Expr{q.Document, q.Path})
	separator := " PASSING "
	for i := 0; i < len(q.Passing); i += 2 {
		p.print(separator, q.Passing[i+1], " AS ", sql.QuoteIdentifier(string(q.Passing[i].Value.Bytes)))
		separator = ", "
	}
	p.printIf(q.Kind != function.JSONExists || !q.Type.Is(sql.Bool), " RETURNING "+q.Type.String())
	p.printIf(q.Wrapper == function.ConditionalWrapper, " WITH CONDITIONAL WRAPPER")
	p.printIf(q.Wrapper == function.UnconditionalWrapper, " WITH WRAPPER")
	p.printIf(q.OmitQuotes, " OMIT QUOTES")
	if q.Kind != function.JSONExists {
		p.behavior(q.OnEmpty, q.EmptyValue, "EMPTY")
	}
	p.behavior(q.OnError, q.ErrorValue, "ERROR")
	p.print(")")
}

// behavior prints ON EMPTY or ON ERROR, unless it says what is the default.
func (p *printer) behavior(b function.JSONBehavior, value *Expr, clause string) {
	switch b {
	case function.BehaviorNull, function.BehaviorFalse:
	case function.BehaviorDefault:
		p.print(" DEFAULT ", value, " ON ", clause)
	default:
		p.print(" ", b.String(), " ON ", clause)
	}
}
