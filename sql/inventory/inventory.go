// Package inventory lists what PostgreSQL 17 has built in. With it, a name that Weir lacks is
// refused as a missing feature, and one that PostgreSQL lacks too as a mistake.
//
// The lists say nothing of Weir, so they stay as they are when it gains something. They are written from a running PostgreSQL by:
//
//	go test ./tests/answers/functions -run Inventory -rewrite
package inventory

import (
	_ "embed" // for the lists
	"slices"
	"strconv"
	"strings"
	"sync"
)

var (
	//go:embed functions.txt
	functions string
	//go:embed relations.txt
	relations string
	//go:embed settings.txt
	settings string
	//go:embed tuning.txt
	tuning string
	//go:embed types.txt
	types string
)

func hasLine(list, line string) bool {
	for listed := range strings.Lines(list) {
		if listed[:len(listed)-1] == line {
			return true
		}
	}
	return false
}

// HasType reports whether a name is that of a type in pg_type, other than an array.
func HasType(name string) bool { return hasLine(types, name) }

// HasRelation reports whether a system schema has a table or view of a name.
func HasRelation(schema, name string) bool { return hasLine(relations, schema+"."+name) }

// HasSetting reports whether a name is that of a run-time parameter.
func HasSetting(name string) bool { return hasLine(settings, strings.ToLower(name)) }

// A Function is one form of a function, aggregate or operator. Types have their names in pg_type.
type Function struct {
	Name   string
	Params []Param
	// Variadic lets the last parameter repeat. Defaults is the number of the last ones that may be left out.
	Variadic bool
	Defaults int
	Result   string
	// InExtension says that the function is one of pgcrypto's.
	InExtension bool
	// Role says what else in SQL does the function's work, and Others holds the names for Operator and Synonym.
	Role   Role
	Others []string
}

// A Param is a parameter, whose name may be empty.
type Param struct{ Name, Type string }

// A Role is the part that a function plays behind some other piece of SQL.
type Role string

// The roles. Most functions have none of them.
const (
	Operator Role = "operator" // int4pl is +
	Cast     Role = "cast"     // to its result's type
	Send     Role = "send"     // the wire protocol's binary form
	Compare  Role = "compare"  // negative, zero or positive
	Min      Role = "min"      // the smaller of two
	Max      Role = "max"      // the larger of two
	Synonym  Role = "function" // dexp is exp
)

// Functions returns the forms of a function, aggregate or operator. They must not be changed.
func Functions(name string) []Function { return functionsByName()[name] }

// AllFunctions returns every form of all of them.
func AllFunctions() []Function {
	var all []Function
	for line := range strings.Lines(functions) {
		all = append(all, parseFunction(fieldsOf(line)))
	}
	return all
}

var functionsByName = sync.OnceValue(func() map[string][]Function {
	byName := map[string][]Function{}
	for _, f := range AllFunctions() {
		byName[f.Name] = append(byName[f.Name], f)
	}
	return byName
})

func fieldsOf(line string) []string { return strings.Split(strings.TrimSuffix(line, "\n"), "\t") }

func parseFunction(fields []string) Function {
	meaning := strings.Fields(fields[4])
	f := Function{Name: fields[0], Result: fields[3], InExtension: meaning[0] == "extension", Role: Role(meaning[0]), Others: meaning[1:]}
	f.Defaults, _ = strconv.Atoi(fields[2]) // The list is generated.
	params, variadic := strings.CutSuffix(fields[1], "...")
	f.Variadic = variadic
	for param := range strings.FieldsFuncSeq(params, func(r rune) bool { return r == ',' }) {
		words := slices.Insert(strings.Fields(param), 0, "")
		f.Params = append(f.Params, Param{Name: words[len(words)-2], Type: words[len(words)-1]})
	}
	return f
}

// A Setting describes a run-time parameter, as pg_settings does.
type Setting struct {
	Name, Type, Unit, Default string
	// Min and Max bound a number, in its unit. Choices lists the values of an enum.
	Min, Max float64
	Choices  []string
}

// Tuning returns the settings by which a user tunes the planner, the use of resources, vacuum and the gathering of statistics.
func Tuning() []Setting {
	var all []Setting
	for line := range strings.Lines(tuning) {
		fields := fieldsOf(line)
		s := Setting{Name: fields[0], Type: fields[1], Unit: fields[2], Choices: strings.Split(fields[5], ","), Default: fields[6]}
		s.Min, _ = strconv.ParseFloat(fields[3], 64) // Only numbers have bounds.
		s.Max, _ = strconv.ParseFloat(fields[4], 64)
		all = append(all, s)
	}
	return all
}
