package function

import (
	"slices"

	"github.com/weirdb/weir/sql"
)

// InlinedMark is the stable name of the call that expr.Marked adds. It gives its argument.
const InlinedMark = "::inlined(any)"

func init() { register("", def(InlinedMark+" any", relabel)) }

// IsPolymorphic reports whether t is anyelement or one of its kin.
func IsPolymorphic(t sql.Type) bool { return isPseudo(t) && t.Kind != Any }

// PolymorphicType returns the polymorphic type with the given name, if there is one.
func PolymorphicType(name string) (sql.Type, bool) {
	t := kindsByName[name].Type()
	return t, IsPolymorphic(t)
}

// Determines reports whether an argument for a parameter of one type fixes the polymorphic type of a result.
func Determines(parameter, result sql.Type) bool {
	isCompatible := func(t sql.Type) bool { return t.Kind == AnyCompatible || t.Kind == AnyCompatibleArray }
	return IsPolymorphic(parameter) && isCompatible(parameter) == isCompatible(result)
}

// TypeText spells a type, or a pseudo-type, as PostgreSQL does.
func TypeText(t sql.Type) string { return typeText(t) }

// Prototypes returns those of the built-in functions that have a name. They must not be changed.
func Prototypes(name string) []*Prototype { return table.byName[name] }

// ChooseOnPath picks the function that PostgreSQL would, among those that the schemas of a search path have.
// It returns a Match with no Prototype if none takes the arguments. Polymorphic types are left for Instantiate.
func ChooseOnPath(name string, bySchema [][]*Prototype, given []sql.Type, names []string) (Match, error) {
	args := make([]sql.Type, len(given))
	for i, t := range given {
		args[i] = t.Base()
	}
	candidates, tied := visibleCandidates(bySchema, len(args), names)
	chosen, exact := exactMatch(name, candidates, given)
	if !exact {
		chosen, exact = exactMatch(name, candidates, args)
	}
	if !exact {
		candidates = slices.DeleteFunc(candidates, func(m Match) bool { return !m.accepts(args) })
		if len(candidates) == 0 {
			return Match{}, nil
		}
		if len(candidates) > 1 {
			candidates = narrow(candidates, args)
		}
		if len(candidates) != 1 {
			return Match{}, ambiguous(name, args, names)
		}
		chosen = candidates[0]
	}
	if tied[chosen.Prototype] {
		return Match{}, ambiguous(name, args, names)
	}
	return chosen, nil
}

// visibleCandidates keeps one of each set of functions that take the same types in a call: the one in the
// earliest schema, and there one that is not variadic. tied has those that had an equal.
func visibleCandidates(bySchema [][]*Prototype, n int, names []string) (candidates []Match, tied map[*Prototype]bool) {
	tied = map[*Prototype]bool{}
	for _, prototypes := range bySchema {
		first := len(candidates)
		for _, p := range prototypes {
			m, fits := p.spread(n, names)
			if !fits {
				continue
			}
			switch i := slices.IndexFunc(candidates, func(other Match) bool { return slices.Equal(other.Args, m.Args) }); {
			case i < 0:
				candidates = append(candidates, m)
			case i < first:
			case candidates[i].repeats() == m.repeats():
				tied[candidates[i].Prototype] = true
			case candidates[i].repeats():
				candidates[i] = m
			}
		}
	}
	return candidates, tied
}

// repeats reports whether the call gives values to a variadic parameter.
func (m Match) repeats() bool { return m.Variadic && len(m.Args) >= len(m.Params) }

// NoMatch returns the error for a call that no function takes.
func NoMatch(name string, args []sql.Type, names []string) error { return noMatch(name, args, names) }

// Instantiate returns what gives each polymorphic type the type that it has in a call with the given arguments.
func Instantiate(parameters, args []sql.Type) (func(sql.Type) (sql.Type, error), error) {
	b, consistent := bindPolymorphic(parameters, args)
	if !consistent {
		return nil, sql.Errorf(sql.DatatypeMismatch, "the arguments of polymorphic parameters are not all alike")
	}
	domain := sharedDomain(parameters, args)
	return func(t sql.Type) (sql.Type, error) {
		if domain.IsDomain() && (t.Kind == AnyElement || t.Kind == AnyNonArray) {
			return domain, nil
		}
		return b.apply(t)
	}, nil
}

// sharedDomain returns the domain that anyelement stands for in a call, or a type that is none.
func sharedDomain(parameters, args []sql.Type) (domain sql.Type) {
	for i, p := range parameters {
		switch {
		case p.Kind == AnyArray:
			return sql.Type{}
		case p.Kind != AnyElement && p.Kind != AnyNonArray, args[i].Is(sql.Unknown):
		case !args[i].IsDomain(), domain.IsDomain() && domain != args[i]:
			return sql.Type{}
		default:
			domain = args[i]
		}
	}
	return domain
}

// ElementType returns the type of each argument for a variadic parameter. It is zero if the parameter's is no array.
func ElementType(t sql.Type) sql.Type {
	switch {
	case t.Kind == AnyArray:
		return AnyElement.Type()
	case t.Kind == AnyCompatibleArray:
		return AnyCompatible.Type()
	case t.Array:
		return t.Elem()
	default:
		return sql.Type{}
	}
}
