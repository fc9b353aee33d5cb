package function

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
)

// A Match is the outcome of overload resolution.
type Match struct {
	*Prototype
	// Args holds the type that each given argument must be coerced to.
	Args []sql.Type
	// Positions holds the parameter that each given argument fills.
	Positions []int
	// Type is the result's type, with polymorphism resolved.
	Type sql.Type
}

// Resolve picks the function or operator that PostgreSQL would for arguments
// of the given types. names is nil, or holds each argument's name or "".
func Resolve(name string, args []sql.Type, names []string) (Match, error) {
	m, err := Choose(name, table.byName[name], args, names)
	switch {
	case err != nil:
	case isOperator(name) && m.Args[0].Category() != sql.StringCategory:
		err = checkNoTextOperator(name, args)
	case table.byID[m.ID].Fills():
		m.keepDomain(args)
	}
	return m, err
}

// keepDomain has an entry that fills its first argument's type see a domain there, and not the type beneath it.
func (m *Match) keepDomain(args []sql.Type) {
	first := slices.Index(m.Positions, 0)
	if m.Params[0].Type.Kind != AnyElement || !args[first].IsDomain() {
		return
	}
	m.Args[first] = args[first]
	if m.Result.Kind == AnyElement {
		m.Type = args[first]
	}
}

// checkNoTextOperator refuses an operator between literals that PostgreSQL would read as text, as it does those of 'fat cat' @@ 'cat'.
func checkNoTextOperator(name string, args []sql.Type) error {
	if !isUnknown(args[0]) || !isUnknown(args[len(args)-1]) {
		return nil
	}
	f, m, err := ResolveInPostgres(name, args, nil)
	if err == nil && m.Args[0].Is(sql.Text) {
		return Lacking(f)
	}
	return nil
}

// Choose is Resolve among the given prototypes.
func Choose(name string, prototypes []*Prototype, given []sql.Type, names []string) (Match, error) {
	args := make([]sql.Type, len(given))
	for i, t := range given {
		args[i] = t.Base()
	}
	var candidates []Match
	for _, p := range prototypes {
		if m, ok := p.spread(len(args), names); ok {
			candidates = append(candidates, m)
		}
	}
	candidates = withoutHiddenVariadics(candidates)
	if m, ok := exactMatch(name, candidates, args); ok {
		return m.instantiate(given)
	}
	candidates = slices.DeleteFunc(candidates, func(m Match) bool { return !m.accepts(args) })
	if len(candidates) == 0 {
		return Match{}, noMatch(name, args, names)
	}
	if candidates = narrow(candidates, args); len(candidates) != 1 {
		return Match{}, ambiguous(name, args, names)
	}
	return candidates[0].instantiate(given)
}

// withoutHiddenVariadics drops a variadic candidate if another, which is not variadic, takes the same types.
func withoutHiddenVariadics(candidates []Match) []Match {
	if !slices.ContainsFunc(candidates, func(m Match) bool { return m.Variadic }) {
		return candidates
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(m Match) bool {
		return m.Variadic && slices.ContainsFunc(candidates, func(other Match) bool { return !other.Variadic && slices.Equal(other.Args, m.Args) })
	})
}

// spread lays n arguments over the parameters. Those that have names are not gathered into an array.
func (p *Prototype) spread(n int, names []string) (Match, bool) {
	if n > len(p.Params) && !p.Variadic || p.Variadic && names != nil {
		return Match{}, false
	}
	m := Match{Prototype: p, Args: make([]sql.Type, n), Positions: make([]int, n)}
	for i := range n {
		at := i
		if names != nil && names[i] != "" {
			at = slices.IndexFunc(p.Params, func(f Field) bool { return f.Name == names[i] })
			if at < 0 || slices.Contains(m.Positions[:i], at) {
				return Match{}, false
			}
		}
		m.Positions[i], m.Args[i] = at, p.Params[min(at, len(p.Params)-1)].Type
	}
	for at, f := range p.Params {
		if !f.Optional && !slices.Contains(m.Positions, at) {
			return Match{}, false
		}
	}
	return m, true
}

func exactMatch(name string, candidates []Match, args []sql.Type) (Match, bool) {
	if isOperator(name) && len(args) == 2 {
		switch {
		case isUnknown(args[0]):
			args = []sql.Type{args[1], args[1]}
		case isUnknown(args[1]):
			args = []sql.Type{args[0], args[0]}
		}
	}
	for _, m := range candidates {
		if slices.Equal(m.Args, args) {
			return m, true
		}
	}
	return Match{}, false
}

func (m Match) accepts(args []sql.Type) bool {
	for i, want := range m.Args {
		if !isPseudo(want) && !CanCoerce(args[i], want, Implicit) {
			return false
		}
	}
	_, ok := bindPolymorphic(m.Args, args)
	return ok
}

// narrow applies PostgreSQL's tie-breaking steps in order.
func narrow(candidates []Match, args []sql.Type) []Match {
	candidates = keepBest(candidates, args, func(want, arg sql.Type) bool { return want == arg })
	candidates = keepBest(candidates, args, func(want, arg sql.Type) bool {
		return want == arg || want.Preferred() && want.Category() == arg.Category()
	})
	if len(candidates) > 1 {
		candidates = narrowByCategory(candidates, args)
	}
	known := slices.Compact(slices.DeleteFunc(slices.Clone(args), isUnknown))
	if len(candidates) > 1 && len(known) == 1 {
		assumed := slices.Repeat(known, len(args))
		candidates = slices.DeleteFunc(candidates, func(m Match) bool { return !m.accepts(assumed) })
	}
	return candidates
}

// keepBest keeps the candidates in which the most typed arguments pass the test.
func keepBest(candidates []Match, args []sql.Type, test func(want, arg sql.Type) bool) []Match {
	var best []Match
	top := 0
	for _, m := range candidates {
		score := 0
		for i, arg := range args {
			if !isUnknown(arg) && test(m.Args[i], arg) {
				score++
			}
		}
		if score > top {
			best, top = nil, score
		}
		if score == top {
			best = append(best, m)
		}
	}
	return best
}

// narrowByCategory gives each unknown argument the string category, or the one
// category that all candidates agree on, and then its preferred type.
func narrowByCategory(candidates []Match, args []sql.Type) []Match {
	kept := slices.Clone(candidates)
	for i, arg := range args {
		if !isUnknown(arg) {
			continue
		}
		want, ok := categoryAt(candidates, i)
		if !ok {
			return candidates
		}
		preferred := slices.ContainsFunc(candidates, func(m Match) bool {
			return m.Args[i].Category() == want && m.Args[i].Preferred()
		})
		kept = slices.DeleteFunc(kept, func(m Match) bool {
			return m.Args[i].Category() != want || preferred && !m.Args[i].Preferred()
		})
	}
	if len(kept) == 0 {
		return candidates
	}
	return kept
}

func categoryAt(candidates []Match, i int) (sql.Category, bool) {
	first, agreed := candidates[0].Args[i].Category(), true
	for _, m := range candidates {
		c := m.Args[i].Category()
		if c == sql.StringCategory {
			return c, true
		}
		agreed = agreed && c == first
	}
	return first, agreed
}

const castHint = "You might need to add explicit type casts."

func noMatch(name string, args []sql.Type, names []string) error {
	if isOperator(name) {
		return sql.Errorf(sql.UndefinedFunction, "operator does not exist: %s", describeCall(name, args, names)).
			WithHint("No operator matches the given name and argument types. " + castHint)
	}
	return sql.Errorf(sql.UndefinedFunction, "function %s does not exist", describeCall(name, args, names)).
		WithHint("No function matches the given name and argument types. " + castHint)
}

func ambiguous(name string, args []sql.Type, names []string) error {
	if isOperator(name) {
		return sql.Errorf(sql.AmbiguousFunction, "operator is not unique: %s", describeCall(name, args, names)).
			WithHint("Could not choose a best candidate operator. " + castHint)
	}
	return sql.Errorf(sql.AmbiguousFunction, "function %s is not unique", describeCall(name, args, names)).
		WithHint("Could not choose a best candidate function. " + castHint)
}

func describeCall(name string, args []sql.Type, names []string) string {
	words := make([]string, len(args))
	for i, t := range args {
		words[i] = t.String()
		if names != nil && names[i] != "" {
			words[i] = names[i] + " => " + words[i]
		}
	}
	if isOperator(name) && len(args) > 0 {
		return strings.Join(slices.Insert(words, len(words)-1, name), " ")
	}
	return name + "(" + strings.Join(words, ", ") + ")"
}
