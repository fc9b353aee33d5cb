package settings

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql/inventory"
)

// withTuning adds to Weir's own settings those by which PostgreSQL plans a query and spends its
// resources. They change no answer, so Weir checks and shows their values and does nothing else with them.
func withTuning(own []*setting) []*setting {
	for _, t := range inventory.Tuning() {
		if slices.ContainsFunc(own, func(s *setting) bool { return s.name == t.Name }) {
			continue
		}
		apply := tuningApplier(t)
		initial, err := apply(nil, t.Default)
		if err != nil {
			panic("the default of " + t.Name + " is invalid")
		}
		own = append(own, &setting{t.Name, initial, apply, false, "Has no effect: it tunes PostgreSQL."})
	}
	return own
}

func tuningApplier(t inventory.Setting) applier {
	switch {
	case t.Type == "bool":
		return boolean
	case t.Type == "enum":
		return choiceOrBoolean(t.Choices)
	case t.Unit != "":
		return memoryWithin(t)
	default:
		return numberWithin(t)
	}
}

// choiceOrBoolean also takes every spelling of on and off, if those are among the choices.
func choiceOrBoolean(choices []string) applier {
	return func(v *Values, text string) (string, error) {
		if value, err := boolean(v, text); err == nil {
			text = value
		}
		return choice(choices...)(v, text)
	}
}

func numberWithin(t inventory.Setting) applier {
	return func(_ *Values, text string) (string, error) {
		n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		spelling := strconv.FormatFloat(n, 'g', 6, 64)
		if t.Type == "integer" {
			n = math.RoundToEven(n)
			spelling = strconv.FormatInt(int64(n), 10)
		}
		if err != nil || !(n >= t.Min && n <= t.Max) {
			return "", errInvalid
		}
		return spelling, nil
	}
}

// memoryWithin reads an amount of memory. A bare number counts the setting's units, which are kB or pages of 8kB.
func memoryWithin(t inventory.Setting) applier {
	unitKilobytes := 1.0
	if t.Unit == "8kB" {
		unitKilobytes = 8
	}
	return func(_ *Values, text string) (string, error) {
		count, notBare := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if notBare != nil {
			n, _, err := quantity(text, kilobytes)
			if err != nil {
				return "", err
			}
			count = float64(n) / unitKilobytes
		}
		if !(count >= t.Min && count <= t.Max) {
			return "", errInvalid
		}
		_, spelling, err := quantity(strconv.FormatInt(int64(math.RoundToEven(count)*unitKilobytes), 10), kilobytes)
		return spelling, err
	}
}
