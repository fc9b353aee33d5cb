package engine

import (
	"iter"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/sql"
)

// sessionSettings holds the values of a session's settings. A change is part of
// a transaction, so it also holds the values that a commit or a rollback leaves.
type sessionSettings struct {
	engine *Engine
	// catalog returns the one in which the session finds roles.
	catalog func() (*catalog.Catalog, error)
	// login is the role that the client logged in as.
	login string

	// current is in force now, initial is what RESET restores, and reported is what the client was last told.
	current, initial, reported *settings.Values
	// before is what a rollback restores. kept is what a commit leaves: the settings without SET LOCAL.
	// Both are nil outside a transaction.
	before, kept *settings.Values
}

// newSessionSettings returns the engine's default settings, changed as a client asks when it connects.
func newSessionSettings(e *Engine, c *catalog.Catalog, login string, requested map[string]string) (*sessionSettings, error) {
	s := &sessionSettings{engine: e, catalog: e.catalog, login: login}
	values := e.defaults.With("session_authorization", login).With("is_superuser", settings.OnOff(c.IsSuperuser(login)))
	for name, value := range requested {
		var err error
		if values, err = s.assign(values, name, value); err != nil {
			return nil, err
		}
	}
	s.current, s.initial = values, values
	return s, nil
}

// begin notes the values with which a transaction starts.
func (s *sessionSettings) begin() { s.before, s.kept = s.current, s.current }

// end puts in force the values that a transaction leaves.
func (s *sessionSettings) end(committed bool) {
	s.current = s.before
	if committed {
		s.current = s.kept
	}
	s.before, s.kept = nil, nil
}

// keep changes a setting in the values that a commit leaves.
func (s *sessionSettings) keep(name, value string) error {
	kept, err := s.assign(s.kept, name, value)
	if err == nil {
		s.kept = kept
	}
	return err
}

// resetAll restores the initial value of every setting but those that choose the role.
func (s *sessionSettings) resetAll() {
	next := s.initial
	for _, name := range []string{"session_authorization", "role", "is_superuser"} {
		next = next.With(name, s.current.Text(name))
	}
	s.current, s.kept = next, next
}

// discard restores the initial value of every setting.
func (s *sessionSettings) discard() { s.current, s.kept = s.initial, s.initial }

// changed yields the settings that clients follow and that have changed since the last call.
func (s *sessionSettings) changed() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		if s.reported != s.current {
			s.current.Reported(s.reported, yield)
			s.reported = s.current
		}
	}
}

// assign returns values with one setting changed. Those that choose a role, or take more memory, need the right to.
func (s *sessionSettings) assign(values *settings.Values, name, value string) (*settings.Values, error) {
	name = strings.ToLower(name)
	next, err := values.Set(name, value)
	if err != nil || name != "role" && name != "session_authorization" && name != "query_memory" {
		return next, err
	}
	c, err := s.catalog()
	if err != nil {
		return nil, err
	}
	if name == "query_memory" {
		if next.QueryBytes > s.engine.defaults.QueryBytes && !c.IsSuperuser(currentRole(values)) {
			return nil, sql.Errorf(sql.InsufficientPrivilege, "must be superuser to raise query_memory")
		}
		return next, nil
	}
	return s.checkRole(c, values, next, name, value)
}

// checkRole returns next, in which the setting name has chosen a role, if a session with the given values may choose it.
func (s *sessionSettings) checkRole(c *catalog.Catalog, values, next *settings.Values, name, value string) (*settings.Values, error) {
	from := values.Text("session_authorization")
	allowed := c.IsSuperuser(from) || c.IsMember(from, value) || value == "none"
	if name == "session_authorization" {
		next, allowed = next.With("role", "none"), c.IsSuperuser(s.login) || value == s.login
	}
	role := currentRole(next)
	if c.Roles[role] == nil {
		return nil, sql.Errorf(sql.InvalidParameterValue, "role %q does not exist", role)
	}
	if !allowed {
		return nil, sql.Errorf(sql.InsufficientPrivilege, "permission denied to set %s %q", strings.ReplaceAll(name, "_", " "), value)
	}
	return next.With("is_superuser", settings.OnOff(c.IsSuperuser(role))), nil
}

// currentRole returns the role whose privileges apply.
func currentRole(values *settings.Values) string {
	if role := values.Text("role"); role != "none" {
		return role
	}
	return values.Text("session_authorization")
}
