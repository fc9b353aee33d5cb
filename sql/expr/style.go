package expr

// FollowsStyle reports whether e is a call whose result may depend on DateStyle or another setting of text forms.
func (e *Expr) FollowsStyle() bool {
	s := e.Signature()
	return s != nil && s.FollowsStyle(Types(e.Args), e.Type)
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
