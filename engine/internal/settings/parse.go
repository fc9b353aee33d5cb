package settings

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// The isolation levels that Weir provides.
const (
	ReadCommitted  = "read committed"
	RepeatableRead = "repeatable read"
)

var errInvalid = errors.New("invalid value")

// refuse turns an applier's error into the client's.
func (s *setting) refuse(value string, err error) error {
	if errors.Is(err, errInvalid) {
		return sql.Errorf(sql.InvalidParameterValue, "invalid value for parameter %q: %q", s.name, value)
	}
	return sql.Unsupported("%s = %q", s.name, value).WithHint("%v", err)
}

func unsupported(supported ...string) error {
	return errors.New(`The supported values are "` + strings.Join(supported, `", "`) + `".`)
}

func anyText(_ *Values, text string) (string, error) { return text, nil }

func choice(choices ...string) applier {
	return func(_ *Values, text string) (string, error) {
		i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, text) })
		if i < 0 {
			return "", errInvalid
		}
		return choices[i], nil
	}
}

// only is choice for a setting that has other values in PostgreSQL.
func only(choices ...string) applier {
	return func(v *Values, text string) (string, error) {
		value, err := choice(choices...)(v, text)
		if err != nil {
			return "", unsupported(choices...)
		}
		return value, nil
	}
}

func boolean(_ *Values, text string) (string, error) {
	value, err := codec.ParseText(sql.Bool.Type(), []byte(text), time.UTC)
	if err != nil {
		return "", errInvalid
	}
	return OnOff(value.Word != 0), nil
}

// fixedBoolean takes every spelling of the one value that Weir can honour.
func fixedBoolean(supported string) applier {
	return func(v *Values, text string) (string, error) {
		value, err := boolean(v, text)
		if err == nil && value != supported {
			return "", unsupported(supported)
		}
		return value, err
	}
}

// OnOff spells a boolean as settings do.
func OnOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// isolation takes READ UNCOMMITTED as PostgreSQL does, for READ COMMITTED.
func isolation(v *Values, text string) (string, error) {
	if strings.EqualFold(text, "serializable") {
		return "", unsupported(ReadCommitted, RepeatableRead)
	}
	return choice(ReadCommitted, RepeatableRead, "read uncommitted")(v, text)
}

// encoding also takes SQL_ASCII, which asks for no conversion.
func encoding(_ *Values, text string) (string, error) {
	switch strings.NewReplacer("-", "", "_", "", "'", "").Replace(strings.ToUpper(text)) {
	case "UTF8", "UNICODE":
		return "UTF8", nil
	case "SQLASCII":
		return "SQL_ASCII", nil
	}
	return "", unsupported("UTF8", "SQL_ASCII")
}

// A unit is a suffix of a quantity, and its size. Lists of them start with the largest.
type unit struct {
	suffix string
	size   int64
}

var (
	milliseconds = []unit{{"d", 86_400_000}, {"h", 3_600_000}, {"min", 60_000}, {"s", 1000}, {"ms", 1}}
	kilobytes    = []unit{{"TB", 1 << 30}, {"GB", 1 << 20}, {"MB", 1 << 10}, {"kB", 1}}
)

// quantity reads a number with an optional unit, and spells it in the largest that divides it.
func quantity(text string, units []unit) (int64, string, error) {
	number, size := strings.TrimSpace(text), int64(1)
	for _, u := range slices.Backward(units) {
		if rest, ok := strings.CutSuffix(number, u.suffix); ok {
			number, size = strings.TrimSpace(rest), u.size
			break
		}
	}
	f, err := strconv.ParseFloat(number, 64)
	if f = math.Round(f * float64(size)); err != nil || !(f >= 0 && f <= math.MaxInt32) {
		return 0, "", errInvalid
	}
	n := int64(f)
	if n == 0 {
		return 0, "0", nil
	}
	u := units[slices.IndexFunc(units, func(u unit) bool { return n%u.size == 0 })]
	return n, strconv.FormatInt(n/u.size, 10) + u.suffix, nil
}

func duration(field func(*Values) *time.Duration) applier {
	return func(v *Values, text string) (string, error) {
		n, spelling, err := quantity(text, milliseconds)
		*field(v) = time.Duration(n) * time.Millisecond
		return spelling, err
	}
}

func queryMemory(v *Values, text string) (string, error) {
	n, spelling, err := quantity(text, kilobytes)
	if n == 0 {
		return "", errInvalid
	}
	v.QueryBytes = n << 10
	return spelling, err
}

var (
	pathEntry = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")*)"|([^\s,"]+))\s*(?:,|$)`)
	plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
)

func searchPath(v *Values, text string) (string, error) {
	v.Path = nil
	for rest := strings.TrimSpace(text); rest != ""; {
		m := pathEntry.FindStringSubmatch(rest)
		if m == nil {
			return "", errInvalid
		}
		v.Path = append(v.Path, strings.ReplaceAll(m[1], `""`, `"`)+strings.ToLower(m[2]))
		rest = rest[len(m[0]):]
	}
	return text, nil
}

func quoteSchema(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
