package connector

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/formats"
	"github.com/weirdb/weir/sql"
)

// SecretOptions lists the options in which some driver or format keeps a secret. Their
// values are never shown or repeated, so they alone can be given as SECRET name.
func SecretOptions() []string {
	names := formats.SecretOptions()
	for _, d := range drivers {
		names = append(names, d.Secret...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// IsSecret reports whether an option is one of the SecretOptions.
func IsSecret(option string) bool {
	return formats.IsSecret(option) || slices.ContainsFunc(drivers, func(d *Driver) bool { return slices.Contains(d.Secret, option) })
}

var (
	// secretWord catches a secret under a misspelt name.
	secretWord = regexp.MustCompile(`passw|secret|token|key\.pem`)
	// login matches an address that has a user's name and password in it.
	login = regexp.MustCompile(`:.*@`)
)

// HoldsSecret reports whether an option's value is to be hidden in a statement's text, and encrypted on disk.
func HoldsSecret(option, value string) bool {
	return IsSecret(option) || secretWord.MatchString(option) || login.MatchString(value)
}

// CheckUnlocked refuses a connector that needs a secret which the server has no key for.
func CheckUnlocked(c *catalog.Connector) error { return CheckOptionsUnlocked(formats.Options(c)) }

// CheckOptionsUnlocked is CheckUnlocked for a set of options.
func CheckOptionsUnlocked(options map[string]string) error {
	var locked []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if catalog.IsLocked(options[name]) {
			locked = append(locked, strconv.Quote(name))
		}
	}
	if len(locked) == 0 {
		return nil
	}
	return Locked("the value of " + strings.Join(locked, " and ")).
		WithHint("Start the server with that key in WEIR_SECRET_KEY, or give the value again with ALTER SECRET or ALTER ... SET.")
}

// Locked returns the error for something that the server has no key for.
func Locked(what string) *sql.Error {
	return sql.Errorf(sql.ObjectNotInPrerequisiteState, "%s cannot be decrypted: it was stored under another secret key (WEIR_SECRET_KEY)", what)
}
