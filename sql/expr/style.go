package expr

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/jsonpath"
)

// FollowsStyle reports whether e is a call whose result may depend on DateStyle or another setting of text forms.
func (e *Expr) FollowsStyle() bool {
	s := e.Signature()
	return s != nil && (s.FollowsStyle(Types(e.Args), e.Type) || printsPathDatetime(e))
}

// printsPathDatetime reports whether e is a JSON_VALUE that may turn a date or a time into text.
func printsPathDatetime(e *Expr) bool {
	if e.Func != function.JSONValue.ID() || e.Type.Category() != sql.StringCategory {
		return false
	}
	q := jsonQueryOf(e)
	use, known := zoneUse(q.Path, q.Passing)
	return !known || use.Result != jsonpath.NoDatetimes
}

// Unstyled returns e as it is evaluated with the default text forms, whatever those of the session. A nil e stays nil.
func Unstyled(e *Expr) *Expr {
	return Rewrite(e, func(n *Expr) *Expr {
		if n.FollowsStyle() {
			return call(n.Signature().Unstyled(), n.Type, n.Args...)
		}
		return n
	})
}
