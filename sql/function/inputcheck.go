package function

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/record"
)

// The functions that try text as a value of a type. They agree with a cast of that text: 'now' is valid only as a constant.
const (
	InputIsValid   = "pg_input_is_valid"
	InputErrorInfo = "pg_input_error_info"
)

// Typed returns the name of the form of such a function whose second argument is a NULL of the type, and not its name.
func Typed(name string) string { return name + " as" }

// InputErrorFields is the shape of the record that InputErrorInfo returns.
var InputErrorFields = []Field{
	{Name: "message", Type: sql.Text.Type()}, {Name: "detail", Type: sql.Text.Type()},
	{Name: "hint", Type: sql.Text.Type()}, {Name: "sql_error_code", Type: sql.Text.Type()},
}

// A TypeReader is the part of a Catalog that reads the names of types, with their modifiers.
type TypeReader interface {
	// TypeNamed also returns the checker of the type's domains, or nil if it holds none.
	TypeNamed(text string) (sql.Type, DomainChecker, error)
}

func init() {
	register("Checking input",
		def(InputIsValid+"(text, text) bool", checkByName(isValid)).stable(),
		def(InputErrorInfo+"(value text, type_name text) record", checkByName(errorInfo)).stable(),
	)
	register("",
		def(Typed(InputIsValid)+"(text, any) bool", checkByType(isValid)).lax().zoned().safe(),
		def(Typed(InputErrorInfo)+"(text, any) record", checkByType(errorInfo)).lax().zoned().safe(),
	)
	register(catalogSection, def("to_regtypemod(text) int4", call1(modifierOfNamed)).stable())
}

// An inputReport turns the reason why a text is not valid, or nil, into a function's result.
type inputReport func(c *Call, problem *sql.Error) sql.Value

func isValid(_ *Call, problem *sql.Error) sql.Value { return sql.BoolValue(problem == nil) }

func errorInfo(c *Call, problem *sql.Error) sql.Value {
	var texts [4]string
	if problem != nil {
		texts = [...]string{problem.Message, problem.Detail, problem.Hint, string(problem.Code)}
	}
	fields := c.Buffer()
	for i, f := range InputErrorFields {
		fields = record.AppendField(fields, []byte(f.Name), f.Type, textOrNull(texts[i]))
	}
	return sql.Value{Bytes: fields}
}

// An inputTrial reads texts as values of one type.
type inputTrial struct {
	scratch *sql.Vector
	domains DomainChecker // nil if the type holds none
}

// problem returns why a text is not valid, or nil.
func (trial *inputTrial) problem(c *Call, text []byte, clock datetime.Clock) *sql.Error {
	trial.scratch.Reset()
	if t := trial.scratch.Type; IsCatalogName(t) {
		oid, err := fromName(&Call{Env: c.Env, Type: t}, text)
		if err != nil {
			return AsError(err)
		}
		trial.scratch.Append(oid)
	} else if err := codec.ParseIntoBy(trial.scratch, text, clock); err != nil {
		return AsError(err)
	}
	if trial.domains == nil {
		return nil
	}
	if failures := trial.domains.Check(c.Env, Arg{Vector: trial.scratch, Mask: -1}, firstRow); len(failures) > 0 {
		return failures[0].Err
	}
	return nil
}

var firstRow = []int32{0}

func checkByType(report inputReport) kernel {
	return call1(func(c *Call, text sql.Value) (sql.Value, error) {
		if text.Null {
			return sql.Null, nil
		}
		trial := stateOf[*inputTrial](c)
		if *trial == nil {
			*trial = &inputTrial{sql.NewVector(c.Types[1], 1), c.Domains}
		}
		return report(c, (*trial).problem(c, text.Bytes, c.Env.DataClock())), nil
	})
}

func checkByName(report inputReport) kernel {
	return call2(func(c *Call, text, name []byte) (sql.Value, error) {
		trial, err := compiled(c, name, func(name []byte) (*inputTrial, error) {
			t, domains, err := c.readType(name)
			return &inputTrial{sql.NewVector(t, 1), domains}, err
		})
		if err != nil {
			return sql.Null, err
		}
		if c.Args[0].IsConst() {
			return report(c, trial.problem(c, text, c.Env.LiteralClock())), nil
		}
		return report(c, trial.problem(c, text, c.Env.DataClock())), nil
	})
}

func (c *Call) readType(name []byte) (sql.Type, DomainChecker, error) {
	reader, ok := c.Env.Catalog.(TypeReader)
	if !ok {
		return sql.Type{}, nil, errNoSession
	}
	return reader.TypeNamed(string(name))
}

func modifierOfNamed(c *Call, name []byte) (int64, error) {
	t, _, err := c.readType(name)
	if err != nil && AsError(err).Code == sql.UndefinedObject {
		return 0, errNull
	}
	return int64(t.Typmod()), err
}
