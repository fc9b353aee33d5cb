package deploy

import (
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// An unsetSecret is a :'name' that was given no value. It stands for the secret that the server has in its place.
type unsetSecret struct {
	// The variable's Start is an offset in the marked text.
	parser.Variable
	// mark is the string that was put there, so that the statement can be parsed. No other string is like it.
	mark string
}

// markUnsetSecrets returns text with a string in place of each :'name'. Every line keeps its number.
func markUnsetSecrets(text string) (marked string, unset []unsetSecret, _ error) {
	uses, err := parser.Variables(text)
	if err != nil {
		return "", nil, err
	}
	var result strings.Builder
	copied := 0
	for _, use := range uses {
		if use.Quote != "'" {
			continue
		}
		result.WriteString(text[copied:use.Start])
		copied = use.End
		secret := unsetSecret{Variable: parser.Variable{Name: use.Name, Start: result.Len() + 1}, mark: rand.Text()}
		result.WriteString(" '" + secret.mark + "'")
		unset = append(unset, secret)
	}
	return result.String() + text[copied:], unset, nil
}

// blameUnset rewords an error from the parser, if it is at a mark.
func blameUnset(err error, unset []unsetSecret) error {
	if failure, ok := errors.AsType[*sql.Error](err); ok {
		for _, secret := range unset {
			if secret.Start == failure.Position-1 {
				return secret.Missing()
			}
		}
	}
	return err
}

func unsetWithin(s parser.Placed, unset []unsetSecret) (within []unsetSecret) {
	for _, secret := range unset {
		if s.Offset <= secret.Start && secret.Start < s.Offset+len(s.Text()) {
			within = append(within, secret)
		}
	}
	return within
}

// keepSecrets gives the declaration's unset secrets the values that they have in old, the object that it defines.
// One stays unset if old is nil, or has no such secret, or if the variable stands for something else.
func (d *declaration) keepSecrets(old *catalog.Object) {
	switch s := d.Statement.(type) {
	case *parser.CreateSecret:
		if old != nil && d.takeUnset(s.Value) {
			s.Value = old.Secret
		}
	case *parser.CreateConnection:
		if old != nil {
			d.keepOptions(s.Options, old.Connection.Options, catalog.References{Secrets: old.Connection.Secrets})
		}
	case *parser.CreateTable:
		d.keepConnector(s.Options, s.Format, old)
	case *parser.CreateSink:
		d.keepConnector(s.Options, s.Format, old)
	}
}

func (d *declaration) keepConnector(with []parser.Option, format parser.Format, old *catalog.Object) {
	if old != nil && old.Connector != nil {
		d.keepOptions(with, old.Connector.Options, old.Connector.References)
		d.keepOptions(format.Options, old.Connector.EncodeOptions, old.Connector.EncodeReferences)
	}
}

func (d *declaration) keepOptions(list []parser.Option, old map[string]string, references catalog.References) {
	for i, o := range list {
		value, exists := old[o.Name]
		inline := references.Secrets[o.Name] == 0 && !slices.Contains(references.Inherited, o.Name)
		if exists && inline && connector.HoldsSecret(o.Name, value) && d.takeUnset(o.Value) {
			list[i].Value = value
		}
	}
}

// takeUnset reports whether a value is the mark of an unset secret, which then counts as set.
func (d *declaration) takeUnset(value string) bool {
	before := len(d.unset)
	d.unset = slices.DeleteFunc(d.unset, func(secret unsetSecret) bool { return secret.mark == value })
	return len(d.unset) < before
}
