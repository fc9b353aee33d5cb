package ddl

import (
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/ddl/reference"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// optionBackend says where a secret is kept. Its one value, "meta", means the catalog.
const optionBackend = "backend"

func createSecret(e *edit.Editor, s *parser.CreateSecret) error {
	if err := e.CheckSuperuser("create a secret"); err != nil {
		return err
	}
	if err := checkSecretOptions(s.Options); err != nil {
		return err
	}
	secret, err := e.NewObject(catalog.Secret, s.Name, s.IfNotExists)
	if secret == nil {
		return err
	}
	secret.ID, secret.Definition, secret.Secret = e.Catalog.NewID(), Redact(s), s.Value
	e.Catalog.Put(secret)
	return nil
}

func checkSecretOptions(list []parser.Option) error {
	options, err := option.Map(list)
	if err != nil {
		return err
	}
	if backend, given := options[optionBackend]; given && !strings.EqualFold(backend, "meta") {
		return sql.Unsupported("the backend %q of a secret", backend).WithHint("Secrets are kept in the data folder, which is backend = 'meta'.")
	}
	return connector.CheckOptions(options, optionBackend)
}

// alterSecret runs ALTER SECRET. A new value is not tried out, since the other end may be given it only afterwards.
func alterSecret(e *edit.Editor, s *parser.Alter) error {
	value, setsValue := s.Changes[0].(parser.SecretValue)
	if !setsValue {
		return alterNameOrOwner(e, s)
	}
	secret, err := e.Owned(parser.Secret, s.Name, s.IfExists)
	if secret == nil || err != nil {
		return err
	}
	if err := checkSecretOptions(value.Options); err != nil {
		return err
	}
	secret = secret.Clone()
	secret.Secret = value.Value
	e.Catalog.Put(secret)
	followers, err := reference.Follow(e, secret.ID)
	noteFlinkViews(e, followers)
	return err
}

// alterNameOrOwner runs the changes that secrets and connections share with relations, and refuses any other.
func alterNameOrOwner(e *edit.Editor, s *parser.Alter) error {
	for _, change := range s.Changes {
		switch change.(type) {
		case parser.Rename, parser.SetSchema, parser.SetOwner:
		default:
			return sql.Errorf(sql.WrongObjectType, "this change cannot be made to a %s", s.Kind)
		}
	}
	_, err := applyAlter(e, s)
	return err
}

// noteFlinkViews tells of the jobs that read inputs whose options have changed.
func noteFlinkViews(e *edit.Editor, inputs []*catalog.Object) {
	for _, input := range inputs {
		for _, view := range e.Catalog.Downstream(input)[1:] {
			if view.Job != "" {
				e.Notice(sql.SuccessfulCompletion, "the Flink job of %s keeps the options that %s had when the view was created",
					edit.Describe(view), edit.Describe(input))
			}
		}
	}
}
