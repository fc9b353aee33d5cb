package ddl

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql/parser"
)

// hidden stands for a secret.
const hidden = "'********'"

// Redact returns a statement's text with its passwords and keys hidden.
func Redact(statement parser.Statement) string {
	if s, ok := statement.(*parser.DefineRole); ok && slices.ContainsFunc(s.Options, isSecret) {
		// The grammar does not say how the password was written, so none of the text is kept.
		return either(s.Alter, "ALTER", "CREATE") + " ROLE " + s.Name + " PASSWORD " + hidden
	}
	text := statement.Text()
	for _, o := range optionsOf(statement) {
		if isSecret(o) && o.ValueText != "" {
			text = strings.ReplaceAll(text, o.ValueText, hidden)
		}
	}
	return text
}

func optionsOf(statement parser.Statement) (list []parser.Option) {
	switch s := statement.(type) {
	case *parser.CreateTable:
		return slices.Concat(s.Options, s.Format.Options)
	case *parser.CreateSink:
		return slices.Concat(s.Options, s.Format.Options)
	case *parser.Explain:
		return optionsOf(s.Statement)
	case *parser.Alter:
		for _, change := range s.Changes {
			if set, ok := change.(parser.SetOptions); ok {
				list = append(list, set.Options...)
			}
		}
	}
	return list
}

func isSecret(o parser.Option) bool {
	hasLogin := strings.Contains(o.Value, "://") && strings.Contains(o.Value, "@")
	// The words also catch a secret under a misspelt name.
	return hasLogin || connector.IsSecret(o.Name) || slices.ContainsFunc([]string{"password", "secret", "token", "key.pem"}, func(word string) bool {
		return strings.Contains(o.Name, word)
	})
}
