package jsonpath

// A Zoning says what is known, before a path is run, about the dates and times among some items.
type Zoning uint8

// The zonings.
const (
	NoDatetimes Zoning = iota
	WithoutZone
	WithZone
	WithOrWithoutZone
)

// A ZoneUse says where the time zone can change what a path gives.
type ZoneUse struct {
	// Always is set if it can do so even where conversions that need a zone are refused, and IfAllowed if it can where they are not.
	Always, IfAllowed bool
	// Result is that of the path's items.
	Result Zoning
}

// ZoneUse studies the path, given the zoning of each variable.
func (p *Path) ZoneUse(variables map[string]Zoning) ZoneUse {
	s := zoneStudy{variables: variables}
	s.Result = s.expr(p.Expr, NoDatetimes)
	return s.ZoneUse
}

type zoneStudy struct {
	ZoneUse
	variables map[string]Zoning
}

// expr returns the zoning of e, which may be nil, given that of @.
func (s *zoneStudy) expr(e *Expr, current Zoning) (z Zoning) {
	if e == nil {
		return NoDatetimes
	}
	left, right := s.expr(e.Left, current), s.expr(e.Right, current)
	switch {
	case e.Op == Current:
		z = current
	case e.Op == Variable:
		z = s.variables[string(e.Text)]
	case left != NoDatetimes && right != NoDatetimes && (left != right || left == WithOrWithoutZone):
		s.IfAllowed = true
	}
	for i := range e.Steps {
		z = s.step(&e.Steps[i], z, current)
	}
	return z
}

// step returns the zoning of what a step makes of some items.
func (s *zoneStudy) step(step *Step, items, current Zoning) Zoning {
	s.expr(step.Predicate, items)
	for _, subscript := range step.Subscripts {
		s.expr(subscript.From, current)
		s.expr(subscript.To, current)
	}
	switch kind := step.Kind; {
	case kind == Filter, kind == Elements, kind == AnyElement, kind == Descendants:
		return items
	case kind < Datetime:
		return NoDatetimes
	case kind > Datetime:
		s.Always, s.IfAllowed = s.Always || kind == TimeTZ, true
		return WithOrWithoutZone
	case step.Template == nil:
		return WithOrWithoutZone
	case step.Template.Zoned:
		return WithZone
	default:
		return WithoutZone
	}
}
