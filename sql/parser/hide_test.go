package parser

import (
	"strings"
	"testing"
)

// In each text, what is to be hidden is in angle brackets.
func TestHideSecrets(t *testing.T) {
	for _, marked := range []string{
		`CREATE SECRET s WITH (backend = 'meta') AS <E'a\'b'>; ALTER SECRET s AS <$$c$$>`,
		`CREATE SOURCE s (password text) WITH (connector = 'kafka', A.Password = <'kafka'>, 'b.password' <x>) FORMAT PLAIN ENCODE AVRO (password = <-1>)`,
		`CREATE SINK s AS WITH w AS (SELECT 1) SELECT FROM t WHERE (password = 'a') WITH (password = SECRET p, b.password = <secret>)`,
		`ALTER TABLE t SET (password = <'a'>), RESET (password), SET (password = <'b'>)`,
	} {
		want := marked
		for strings.Contains(want, "<") {
			want = want[:strings.Index(want, "<")] + Hidden + want[strings.Index(want, ">")+1:]
		}
		text := strings.NewReplacer("<", "", ">", "").Replace(marked)
		if got := HideSecrets(text, func(option, _ string) bool { return strings.HasSuffix(option, "password") }); got != want {
			t.Errorf(" got %s\nwant %s", got, want)
		}
	}
}

func TestOnlyTheStatementWithASecretLosesItsExcerpt(t *testing.T) {
	for text, want := range map[string]string{
		"CREATE SECRET s AS 'a'; SELEC 1":   `syntax error at or near "SELEC"`,
		"SELECT password FROM t WHERE 1 2":  `syntax error at or near "2"`,
		"SELECT 1; CREATE SECRET s 'a'":     "syntax error",
		"SELECT 1; CREATE SECRET s AS 'abc": "unterminated quoted string",
	} {
		if _, err := Parse(text); err == nil || err.Error() != want {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
