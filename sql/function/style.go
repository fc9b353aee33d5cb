package function

import (
	"slices"
	"sync"

	"github.com/weirdb/weir/sql"
)

// An entry that prints or reads values of any type follows Env.Style. What is stored in a
// generated column must not, so each such entry has a twin that keeps to the default style.

// unstyledSuffix turns an entry's stable name into its twin's.
const unstyledSuffix = " in the default style"

var unstyledEntries = sync.OnceValue(func() map[string]*Signature {
	twins := map[string]*Signature{}
	for _, s := range table.byID {
		if !s.takesAnyType() {
			continue
		}
		twin := *s
		twin.ID += unstyledSuffix
		twin.kernel.run = func(c *Call) {
			defer func(env *Env) { c.Env = env }(c.Env)
			c.Env = c.Env.Unstyled()
			s.kernel.run(c)
		}
		twins[twin.ID] = &twin
	}
	return twins
})

func (s *Signature) takesAnyType() bool {
	isOpen := func(f Field) bool { return isPseudo(f.Type) || f.Type.Kind == sql.Record }
	return s.kernel.run != nil && slices.ContainsFunc(s.Params, isOpen)
}

// FollowsStyle reports whether a call of the entry with the given types may give another result in another Env.Style.
func (s *Signature) FollowsStyle(args []sql.Type, result sql.Type) bool {
	switch {
	case s.Name == Typed(InputIsValid), s.Name == Typed(InputErrorInfo):
		return args[1].Holds(isReadInStyle)
	case s.Fills() && s.takesAnyType():
		return s.FilledType(result, args).Holds(func(t sql.Type) bool { return isReadInStyle(t) || t.IsAnonymousRecord() })
	case !s.takesAnyType(), s.Section == "" && !s.IsCast(), s.ID == CheckDomains, s.ID == CheckStableDomains:
		return false
	case holdsText(result) && slices.ContainsFunc(args, func(t sql.Type) bool { return t.Holds(isPrintedInStyle) }):
		return true
	default:
		return s.IsCast() && holdsText(args[0]) && result.Holds(isReadInStyle)
	}
}

// Unstyled returns the stable name of the entry's twin. The entry must be one that FollowsStyle.
func (s *Signature) Unstyled() string { return s.ID + unstyledSuffix }

func holdsText(t sql.Type) bool {
	return t.Elem().Category() == sql.StringCategory || t.Kind == sql.JSON || t.Kind == sql.JSONB || t.Kind == sql.Unknown
}

func isReadInStyle(t sql.Type) bool {
	return t.Is(sql.Date) || t.Is(sql.Timestamp) || t.Is(sql.Timestamptz) || t.Is(sql.Interval)
}

func isPrintedInStyle(t sql.Type) bool {
	return isReadInStyle(t) || t.Is(sql.Float4) || t.Is(sql.Float8) || t.Is(sql.Bytea) || t.IsAnonymousRecord()
}
