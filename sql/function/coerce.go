package function

import "github.com/weirdb/weir/sql"

// A Context is where a conversion happens. Each allows the casts of those before it.
type Context uint8

// The contexts.
const (
	Implicit   Context = iota + 1 // an argument
	Assignment                    // a value stored in a column
	Explicit                      // CAST
)

// A Step is one call of a conversion.
type Step struct {
	Func string
	Type sql.Type
}

// The conversions that serve many types. They read their types from the call.
const (
	relabelID      = "::relabel(any)"
	viaTextID      = "::text_form(any)"
	viaZonedTextID = "::zoned_text_form(any)"
	viaDatedTextID = "::dated_text_form(any)"
	toNameID       = "::to_catalog_name(any)"
	// FromClockText reads a literal such as 'today'.
	FromClockText = "::clock_text_form(any)"
	// FromName finds the OID that a name, or an array of them, stands for.
	FromName     = "::from_catalog_name(any)"
	namedElemsID = "::named_elements(any)"
	elementsID   = "::elements(any)"
	zonedElemsID = "::zoned_elements(any)"
	fitID        = "::fit(any)"
	truncateID   = "::truncate(any)"
)

// Conversion returns the calls that turn from into to, modifier included, and
// whether the context allows that. A target with no modifier keeps the source's.
// A domain is like a modifier in that, and a conversion to one checks its constraints.
func Conversion(from, to sql.Type, c Context) ([]Step, bool) {
	if from.Definition() != nil || to.Definition() != nil {
		return definedConversion(from, to, c)
	}
	return plainConversion(from, to, c)
}

// plainConversion is Conversion for types that are no domains.
func plainConversion(from, to sql.Type, c Context) ([]Step, bool) {
	var steps []Step
	if from.Base() != to.Base() {
		if from != from.AsArray() && to.Array {
			steps = append(steps, Step{table.casts[[2]sql.Type{from, from.AsArray()}].ID, from.AsArray()})
			rest, ok := Conversion(from.AsArray(), to, c)
			return append(steps, rest...), ok
		}
		id, ok := castID(from.Base(), to.Base(), c)
		if !ok {
			return nil, false
		}
		if to.Kind == sql.Bit && from.Elem().Category() == sql.NumberCategory {
			return []Step{{id, to}}, true
		}
		steps, from = append(steps, Step{id, to.Base()}), to.Base()
	}
	switch {
	case from.Mod == to.Mod:
	case to.Mod == 0 && c == Explicit:
		steps = append(steps, Step{relabelID, to})
	case to.Mod != 0 && c == Explicit:
		steps = append(steps, Step{truncateID, to})
	case to.Mod != 0:
		steps = append(steps, Step{fitID, to})
	}
	return steps, true
}

// CanCoerce reports whether the context allows a conversion.
func CanCoerce(from, to sql.Type, c Context) bool {
	_, ok := Conversion(from.Base(), to.Base(), c)
	return ok
}

func castID(from, to sql.Type, c Context) (string, bool) {
	if s := table.casts[[2]sql.Type{from, to}]; s != nil {
		return s.ID, s.context <= c
	}
	if from.Array && to.Array {
		id, ok := castID(from.Elem(), to.Elem(), c)
		if !ok {
			return "", false
		}
		return [...]string{elementsID, zonedElemsID, namedElemsID}[table.byID[id].Volatility], true
	}
	if from.Is(sql.Record) && to.IsComposite() {
		return toCompositeID, canBecomeComposite(from, to, c)
	}
	ok := isUnknown(from) ||
		c >= Assignment && to.Category() == sql.StringCategory ||
		c == Explicit && from.Category() == sql.StringCategory
	switch {
	case IsCatalogName(to):
		return FromName, ok
	case IsCatalogName(from) && from.Kind != sql.RegType:
		return toNameID, ok
	case to.HoldsKind(sql.Timetz):
		return viaDatedTextID, ok
	case from.Kind == sql.Timestamptz || to.Kind == sql.Timestamptz || from.Kind == sql.Record || to.HoldsKind(sql.Timestamptz):
		return viaZonedTextID, ok
	default:
		return viaTextID, ok
	}
}

// IsCatalogName reports whether t holds OIDs whose text form is a name.
func IsCatalogName(t sql.Type) bool {
	switch t.Kind {
	case sql.RegClass, sql.RegType, sql.RegProc, sql.RegProcedure, sql.RegNamespace, sql.RegRole:
		return true
	default:
		return false
	}
}

// CommonType returns the type that a construct such as CASE or UNION gives to
// values of the given types. Unknown ones alone make text.
func CommonType(construct string, types ...sql.Type) (sql.Type, error) {
	common, same := sql.Unknown.Type(), true
	for _, t := range types {
		same = same && t == types[0]
		switch t = t.Base(); {
		case isUnknown(t) || t == common || takesStruct(t, common):
		case isUnknown(common) || takesStruct(common, t):
			common = t
		case t.Category() != common.Category():
			return common, sql.Errorf(sql.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, common, t)
		case !common.Preferred() && CanCoerce(common, t, Implicit) && !CanCoerce(t, common, Implicit):
			common = t
		}
	}
	if isUnknown(common) {
		return sql.Text.Type(), nil
	}
	if same {
		return types[0], nil
	}
	for _, t := range types {
		if !CanCoerce(t, common, Implicit) {
			return common, sql.Errorf(sql.CannotCoerce, "%s could not convert type %s to %s", construct, t.Base(), common)
		}
	}
	return common, nil
}

func isUnknown(t sql.Type) bool { return t.Is(sql.Unknown) }
