package option

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

func anyValue(_, value string) (string, error) { return value, nil }

func oneOf(choices ...string) func(name, value string) (string, error) {
	return func(name, value string) (string, error) {
		if lower := strings.ToLower(value); slices.Contains(choices, lower) {
			return lower, nil
		}
		return "", Invalid(name, value, "one of "+strings.Join(choices, ", "))
	}
}

func duration(name, value string) (string, error) {
	if _, err := policy.Duration(value); err != nil {
		return "", Invalid(name, value, "an interval that is not negative, such as '30 seconds'")
	}
	return value, nil
}

func positiveDuration(name, value string) (string, error) {
	if d, err := policy.Duration(value); err != nil || d == 0 {
		return "", Invalid(name, value, "an interval above zero, such as '7 days'")
	}
	return value, nil
}

func size(name, value string) (string, error) {
	if _, err := policy.Size(value); err != nil {
		return "", Invalid(name, value, "a size such as '512MiB'")
	}
	return value, nil
}

func boolean(name, value string) (string, error) {
	v, err := codec.ParseText(sql.Bool.Type(), []byte(value), nil)
	if err != nil {
		return "", Invalid(name, value, "true or false")
	}
	return strconv.FormatBool(v.Word != 0), nil
}

// Invalid returns the error for a value that an option cannot have. want describes the values that it can.
func Invalid(name, value, want string) error {
	return sql.Errorf(sql.InvalidParameterValue, "invalid value %q for option %q: expected %s", value, name, want)
}
