package parser_test

import (
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/parser"
)

func TestSubstitute(t *testing.T) {
	values := map[string]string{"n": "5", "text": "x", "who": `O'Neil "Jr"`, "pem": "a\\b\nc", "loop": ":n", "größe": "1", "empty": ""}
	for text, want := range map[string]string{
		`LIMIT :n`:                           `LIMIT 5`,
		`:'who', :"who"`:                     `'O''Neil "Jr"', "O'Neil ""Jr"""`,
		`AS:'pem'`:                           `AS E'a\\b\nc'`,
		`:loop, :größe, :'empty'`:            `5, 1, ''`,
		`t_:n, :n::text, :nn, :N, : n`:       `t_5, 5::text, :nn, :N, : n`,
		`a[1:m], :'unknown'`:                 `a[1:m], :'unknown'`,
		`':n' ":n" $$:n$$ $a$ :'n' $a$`:      `':n' ":n" $$:n$$ $a$ :'n' $a$`,
		"E'\\':n' /* /* */ :n */ -- :n\n :n": "E'\\':n' /* /* */ :n */ -- :n\n 5",
	} {
		if got, err := parser.Substitute(text, values); got != want || err != nil {
			t.Errorf("%s gives %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestSubstituteExpandsValues(t *testing.T) {
	values := map[string]string{
		"a": ":b + :b", "b": ":c", "c": "2", "quotes": `:'b' || ':c'`, "unset": ":nothing",
		"self": "1 + :self", "ping": "(:pong)", "pong": "[:ping]", "own": ":'own'", "open": "':c",
	}
	for text, want := range map[string]string{
		`:a, :a`:       `2 + 2, 2 + 2`,
		`:'b', :"b"`:   `':c', ":c"`,
		`:quotes`:      `':c' || ':c'`,
		`:unset`:       `:nothing`,
		`:self`:        `1 + :self`,
		`:ping, :pong`: `([:ping]), [(:pong)]`,
		`:own`:         `':''own'''`,
		`:open`:        `':c`,
	} {
		if got, err := parser.Substitute(text, values); got != want || err != nil {
			t.Errorf("%s gives %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestCanonical(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"select A,b from T -- why", `SELECT a, "b" /* how */ FROM "t"`, true},
		{`SELECT name`, `SELECT "name"`, true},
		{`SELECT 'a'`, `SELECT 'A'`, false},
		{`SELECT 'a  b'`, `SELECT 'a b'`, false},
		{`SELECT "A"`, `SELECT A`, false},
		{`SELECT "user"`, `SELECT user`, false},
		{`SELECT "a b"`, `SELECT a b`, false},
	} {
		a, errA := parser.Canonical(c.a)
		b, errB := parser.Canonical(c.b)
		if errA != nil || errB != nil || (a == b) != c.same {
			t.Errorf("%s gives %s, %v, and %s gives %s, %v", c.a, a, errA, c.b, b, errB)
		}
	}
}

func TestApplyIsNotRepeatedInErrors(t *testing.T) {
	for _, text := range []string{`APPLY FILE 'a' 'hunter2'`, `EXPLAIN APPLY WITH (drop) FILE 'a' AS 'hunter2`} {
		if _, err := parser.Parse(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", text, err)
		}
	}
}
