package function

import "github.com/weirdb/weir/sql"

// A binding holds the element types that a call gives the two families of
// pseudo-types. element is unknown when no typed argument fixes it.
type binding struct{ element, compatible sql.Type }

func isPseudo(t sql.Type) bool {
	switch t.Kind {
	case Any, AnyArray, AnyElement, AnyNonArray, AnyCompatible, AnyCompatibleArray:
		return true
	case sql.Enum:
		return t.Definition() == nil
	default:
		return false
	}
}

func bindPolymorphic(params, args []sql.Type) (binding, bool) {
	b := binding{element: sql.Unknown.Type()}
	var compatible []sql.Type
	for i, p := range params {
		arg := args[i].Base()
		if !isPseudo(p) || p.Kind == Any || isUnknown(arg) {
			continue
		}
		if p.Kind == AnyArray || p.Kind == AnyCompatibleArray {
			if arg = arg.AsArray(); !arg.Array {
				return b, false
			}
			arg = arg.Elem()
		}
		switch {
		case p.Kind == AnyCompatible || p.Kind == AnyCompatibleArray:
			compatible = append(compatible, arg)
		case p.Kind == AnyNonArray && arg.Array, p.Kind == sql.Enum && !arg.IsEnum(), !isUnknown(b.element) && b.element != arg:
			return b, false
		default:
			b.element = arg
		}
	}
	var err error
	b.compatible, err = CommonType("arguments", compatible...)
	return b, err == nil
}

func (b binding) apply(t sql.Type) (sql.Type, error) {
	if !IsPolymorphic(t) {
		return t, nil
	}
	elem := b.element
	if t.Kind == AnyCompatible || t.Kind == AnyCompatibleArray {
		elem = b.compatible
	}
	switch {
	case isUnknown(elem):
		return t, sql.Errorf(sql.DatatypeMismatch, "could not determine polymorphic type because input has type unknown")
	case t.Kind != AnyArray && t.Kind != AnyCompatibleArray:
		return elem, nil
	case elem.Array:
		return t, sql.Errorf(sql.UndefinedObject, "could not find array type for data type %s", elem)
	default:
		return elem.ArrayOf(), nil
	}
}

// instantiate replaces the match's pseudo-types with the call's own types.
func (m Match) instantiate(args []sql.Type) (Match, error) {
	b, _ := bindPolymorphic(m.Args, args)
	var err error
	for i, t := range m.Args {
		switch {
		case t.Kind != Any:
			if m.Args[i], err = b.apply(t); err != nil {
				return Match{}, err
			}
		case isUnknown(args[i]):
			m.Args[i] = sql.Text.Type()
		default:
			m.Args[i] = args[i]
		}
	}
	m.Type, err = b.apply(m.Result)
	return m, err
}
