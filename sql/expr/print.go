package expr

import (
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/function"
)

// String prints e with columns as #0, #1 and so on.
func (e *Expr) String() string {
	return Format(e, func(index int) string { return "#" + strconv.Itoa(index) })
}

// Format prints e as SQL, naming columns through the given function.
func Format(e *Expr, column func(index int) string) string {
	p := printer{column: column}
	p.expr(Unmarked(e))
	return p.String()
}

type printer struct {
	strings.Builder
	column func(int) string
}

// print writes strings as they are, and expressions as operands.
func (p *printer) print(parts ...any) {
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			p.WriteString(part)
		case *Expr:
			p.operand(part)
		case []*Expr:
			for i, e := range part {
				if i > 0 {
					p.WriteString(", ")
				}
				p.expr(e)
			}
		}
	}
}

func (p *printer) operand(e *Expr) {
	if isCompound(e) {
		p.print("(", []*Expr{e}, ")")
	} else {
		p.expr(e)
	}
}

func isCompound(e *Expr) bool {
	switch e.Func {
	case FuncNot, FuncIn, FuncAny, funcAll:
		return true
	}
	s := e.Signature()
	return e.Op == OpAnd || e.Op == OpOr || s != nil && (s.IsOperator() || strings.HasPrefix(s.Name, "is "))
}

func (p *printer) expr(e *Expr) {
	switch e.Op {
	case OpColumn:
		p.print(p.column(e.Index))
	case OpConst:
		p.print(constantText(e))
	case OpParam:
		p.print("$", strconv.Itoa(e.Index+1))
	case OpAnd, OpOr:
		p.junction(e)
	case OpCase:
		p.print("CASE")
		args := e.Args
		for ; len(args) > 1; args = args[2:] {
			p.print(" WHEN ", args[:1], " THEN ", args[1:2])
		}
		p.print(" ELSE ", args, " END")
	case OpCoalesce:
		p.print("COALESCE(", e.Args, ")")
	case OpCall:
		p.call(e)
	}
}

func (p *printer) junction(e *Expr) {
	for i, a := range e.Args {
		if i > 0 {
			p.print(" ", strings.ToUpper(string(e.Op)), " ")
		}
		if a.Op == OpCall {
			p.expr(a)
		} else {
			p.operand(a)
		}
	}
}

var keywords = map[string]string{funcNullIf: "NULLIF", funcGreatest: "GREATEST", funcLeast: "LEAST", FuncAny: "ANY", funcAll: "ALL"}

func (p *printer) call(e *Expr) {
	switch s, args := e.Signature(), e.Args; {
	case s == nil:
		p.print(e.Func, "(", args, ")")
	case s.IsCast():
		p.cast(e)
	case e.Func == function.Spread:
		p.spread(e)
	case e.Func == FuncNot:
		p.print("NOT ", args[0])
	case e.Func == FuncIn:
		p.print(args[0], " IN (", args[1:], ")")
	case e.Func == FuncAny || e.Func == funcAll:
		p.print(args[1], " ", function.Lookup(string(args[0].Value.Bytes)).Name, " ", keywords[e.Func], " (", args[2:], ")")
	case e.TriedType().Definition() != nil:
		name := strings.TrimSuffix(s.Name, function.Typed(""))
		p.print(name, "(", args[:1], ", ", function.QuoteLiteral(e.TriedType().Spelt(sql.QualifiedName)), ")")
	case isSQLJSON(e):
		p.sqlJSON(e)
	case containerForms[e.Func]:
		p.container(e)
	case keywords[e.Func] != "":
		p.print(keywords[e.Func], "(", args, ")")
	case s.Name == "extract" && args[0].Op == OpConst && !args[0].IsNull():
		p.print("EXTRACT(", args[:1], " FROM ", args[1:], ")")
	case s.Name == "extract": // The grammar takes a list of arguments only after a schema.
		p.print("pg_catalog.extract(", args, ")")
	case !isCompound(e):
		p.print(s.Name, "(", args, ")")
	case len(args) == 2:
		p.print(args[0], " ", strings.ToUpper(s.Name), " ", args[1])
	case s.IsOperator():
		p.print(s.Name, " ", args[0])
	default:
		p.print(args[0], " ", strings.ToUpper(s.Name))
	}
}

var containerForms = map[string]bool{funcArray: true, funcStack: true, funcRow: true, funcField: true, funcAttribute: true, funcSubscript: true, funcByte: true, funcSlice: true}

func (p *printer) container(e *Expr) {
	switch args := e.Args; e.Func {
	case funcRow:
		var fields []*Expr
		for i := 1; i < len(args); i += 2 {
			fields = append(fields, args[i])
		}
		p.print("ROW(", fields, ")")
		if e.Type.IsComposite() {
			p.print("::", e.Type.String())
		}
	case funcAttribute:
		p.print("(", args[:1], ").", sql.QuoteIdentifier(args[0].Type.Fields()[args[1].Value.Word].Name))
	case funcField:
		p.print("(", args[:1], ").f", strconv.FormatInt(args[1].Value.Word+1, 10))
	case funcSubscript, funcByte:
		p.print(args[0])
		for i := 1; i < len(args); i++ {
			p.print("[", args[i:i+1], "]")
		}
	case funcSlice:
		p.print(args[0])
		for i := 1; i < len(args); i += 2 {
			p.print("[", args[i:i+1], ":", args[i+1:i+2], "]")
		}
	default:
		p.print("ARRAY[", args, "]")
	}
}

// cast prints a conversion and the application of its modifier as one cast.
func (p *printer) cast(e *Expr) {
	arg := e.Args[0]
	if s := arg.Signature(); s != nil && s.IsCast() && arg.Type == e.Type.Base() {
		arg = arg.Args[0]
	}
	p.print(arg, "::", spelling(e.Type))
}

func constantText(e *Expr) string {
	switch {
	case e.Value.Null && e.Type.Definition() != nil:
		return "NULL::" + spelling(e.Type) // A call such as enum_first reads nothing but the type.
	case e.Value.Null:
		return "NULL"
	case e.Type.Is(sql.Bool):
		return strconv.FormatBool(e.IsTrue())
	}
	text := string(codec.AppendText(nil, e.Type, e.Value, time.UTC))
	if !e.Type.Array {
		switch e.Type.Kind {
		case sql.Int2, sql.Int4, sql.Int8, sql.Numeric:
			if strings.Trim(text, "-.0123456789") == "" {
				return text
			}
		case sql.Text, sql.Unknown:
			return function.QuoteLiteral(text)
		default:
		}
	}
	return function.QuoteLiteral(text) + "::" + spelling(e.Type)
}

// spelling writes a type so that a cast to it cuts no bit string.
func spelling(t sql.Type) string {
	if t.Kind == sql.Bit {
		return t.Declared()
	}
	return t.String()
}
