package engine

import (
	"strings"

	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/sql/parser"
)

// settingCommands reads and changes settings by name, for SET, RESET, SHOW and the functions
// that do the same. The transaction's modes count as settings here, though the transaction holds them.
type settingCommands struct {
	settings *sessionSettings
	tx       *transaction
}

// get returns a setting's value, and its name as SHOW spells it.
func (s *settingCommands) get(name string) (value, spelling string, err error) {
	switch name = strings.ToLower(name); name {
	case "transaction_isolation":
		return s.tx.isolation, name, nil
	case "transaction_read_only":
		return settings.OnOff(s.tx.readOnly), name, nil
	}
	return s.settings.current.Get(name)
}

// set changes a setting, until the transaction ends if local.
func (s *settingCommands) set(name, value string, local bool) error {
	name = strings.ToLower(name)
	next, err := s.settings.assign(s.settings.current, name, value)
	if err != nil {
		return err
	}
	if strings.HasPrefix(name, "transaction_") {
		return s.tx.setMode(name, next.Text(name))
	}
	if !local {
		if err := s.settings.keep(name, value); err != nil {
			return err
		}
	}
	s.settings.current = next
	return nil
}

// run carries out SET or RESET.
func (s *settingCommands) run(set *parser.Set) (tag string, err error) {
	if tag = "SET"; set.Reset {
		tag = "RESET"
	}
	if set.Name == "" {
		s.settings.resetAll()
		return tag, nil
	}
	if set.Local {
		s.tx.warnOutsideBlock("SET LOCAL")
	}
	// A setting that the client made up has no initial value, and set refuses an unknown one.
	value, _, _ := s.settings.initial.Get(set.Name)
	if len(set.Values) > 0 {
		if value, err = settings.Join(set.Name, set.Values); err != nil {
			return "", err
		}
	}
	return tag, s.set(set.Name, value, set.Local)
}

// show returns the result of SHOW.
func (s *settingCommands) show(show *parser.Show) (*listing, error) {
	if show.Name != "all" {
		value, spelling, err := s.get(show.Name)
		return singleColumn(spelling, []string{value}), err
	}
	l := &listing{columns: []string{"name", "setting", "description"}}
	for _, e := range s.all() {
		l.rows = append(l.rows, []string{e.Name, e.Value, e.Description})
	}
	return l, nil
}

// all describes every setting.
func (s *settingCommands) all() []settings.Entry {
	return s.settings.current.With("transaction_isolation", s.tx.isolation).With("transaction_read_only", settings.OnOff(s.tx.readOnly)).All()
}
