package catalog

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xdg-go/stringprep"
	"golang.org/x/text/secure/precis"
	"golang.org/x/text/unicode/norm"
)

// passwordForms returns each text that a driver may hash when it is given a password. The first is libpq's.
// SCRAM asks for SASLprep, but pgx applies its successor PRECIS, and some drivers skip its checks or all of it.
func passwordForms(password string) []string {
	forms := []string{saslPrep(password)}
	add := func(form string) {
		if form != "" && !slices.Contains(forms, form) {
			forms = append(forms, form)
		}
	}
	add(password)
	if utf8.ValidString(password) {
		add(norm.NFKC.String(strings.Map(saslMap, password)))
		opaque, _ := precis.OpaqueString.String(password) // empty if it is refused
		add(opaque)
	}
	return forms
}

// saslPrep normalizes a password by RFC 4013, as PostgreSQL does: the checks come
// before the normalization, and a password that fails them is used as it is.
func saslPrep(password string) string {
	mapped := strings.Map(saslMap, password)
	checks := stringprep.Profile{Prohibits: stringprep.SASLprep.Prohibits, CheckBiDi: true}
	if _, err := checks.Prepare(mapped); err != nil || mapped == "" {
		return password
	}
	return norm.NFKC.String(mapped)
}

// saslMap turns every space into ASCII's, and drops the characters that are never shown.
func saslMap(r rune) rune {
	const mongolianSoftHyphen = '\u1806' // in RFC 3454's table B.1, but not in the library's
	_, invisible := stringprep.TableB1.Map(r)
	switch {
	case stringprep.TableC1_2.Contains(r):
		return ' '
	case invisible || r == mongolianSoftHyphen:
		return -1
	}
	return r
}
