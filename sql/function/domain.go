package function

import (
	"slices"

	"github.com/weirdb/weir/sql"
)

// These calls give their argument, after holding it to the constraints of the domains in their result's type.
// The second is for constraints that depend on more than the value and the time zone.
const (
	CheckDomains       = "::checked(any)"
	CheckStableDomains = "::checked_in_session(any)"
)

// A DomainChecker holds values to the constraints of the domains in their type. Package expr has one,
// since the constraints are expressions.
type DomainChecker interface {
	// Check returns the first fault of each of the given rows that has one, in order of row.
	Check(env *Env, values Arg, rows []int32) []Failure
}

func init() {
	register("",
		def(CheckDomains+" any", kernel{run: checkDomains}).lax().zoned(),
		def(CheckStableDomains+" any", kernel{run: checkDomains}).lax().stable(),
	)
}

func checkDomains(c *Call) {
	failures := c.Domains.Check(c.Env, c.Args[0], c.Rows)
	for _, i := range c.Rows {
		if len(failures) > 0 && failures[0].Row == i {
			c.fail(i, failures[0].Err)
			failures = failures[1:]
		} else {
			c.putValue(i, c.Args[0].At(i))
		}
	}
}

// HoldsDomain reports whether t is a domain, or has one within it.
func HoldsDomain(t sql.Type) bool { return t.Definition() != nil && t.Holds(sql.Type.IsDomain) }

// DomainCheckID returns the stable name of the call that checks values of t.
func DomainCheckID(t sql.Type) string {
	stable := t.Holds(func(part sql.Type) bool {
		return part.IsDomain() && slices.ContainsFunc(part.Domain().Checks, func(check sql.DomainCheck) bool { return check.Stable })
	})
	if stable {
		return CheckStableDomains
	}
	return CheckDomains
}

// definedConversion is Conversion where either type is user-defined.
func definedConversion(from, to sql.Type, c Context) ([]Step, bool) {
	switch {
	case from == to:
		return nil, true
	case from.Kind == sql.Record && to.IsAnonymousRecord():
		return nil, from.Array == to.Array
	}
	steps, ok := plainConversion(from.Underlying(), to.Underlying(), c)
	switch {
	case !ok:
		return nil, false
	case to != to.Underlying(), len(steps) > 0 && HoldsDomain(to):
		return append(steps, Step{DomainCheckID(to), to}), true
	case len(steps) == 0 && c == Explicit:
		return []Step{{relabelID, to}}, true
	default:
		return steps, true
	}
}
