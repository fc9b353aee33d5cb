package settings

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql/datetime"
)

// These spell the values of datetime's constants, in their order.
var (
	dateFormats     = []string{"ISO", "SQL", "Postgres", "German"}
	dateOrders      = []string{"MDY", "DMY", "YMD"}
	intervalFormats = []string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}
)

var dateStyleSynonyms = map[string]string{
	"postgresql": "Postgres", "euro": "DMY", "european": "DMY", "us": "MDY", "noneuro": "MDY", "noneuropean": "MDY",
}

// Clock returns that by which the session reads data.
func (v *Values) Clock() datetime.Clock { return datetime.Clock{Zone: v.Zone, Style: v.Style.Style} }

// dateStyle takes a format, an order or both. What is not given stays as it was, except that German implies DMY.
func dateStyle(v *Values, text string) (string, error) {
	format, order, restores := -1, -1, false
	for word := range strings.SplitSeq(strings.ToLower(text), ",") {
		word = strings.TrimSpace(word)
		isMeant := func(name string) bool { return strings.EqualFold(name, word) || name == dateStyleSynonyms[word] }
		switch f, o := slices.IndexFunc(dateFormats, isMeant), slices.IndexFunc(dateOrders, isMeant); {
		case word == "default":
			restores = true
		case f >= 0 && (format < 0 || format == f):
			format = f
		case o >= 0 && (order < 0 || order == o):
			order = o
		default:
			return "", errInvalid
		}
	}
	if restores {
		v.Style.Dates, v.Style.Order = datetime.ISODates, datetime.MDY
	}
	if format >= 0 {
		v.Style.Dates = datetime.DateFormat(format)
	}
	switch {
	case order >= 0:
		v.Style.Order = datetime.DateOrder(order)
	case format == int(datetime.GermanDates):
		v.Style.Order = datetime.DMY
	}
	return dateFormats[v.Style.Dates] + ", " + dateOrders[v.Style.Order], nil
}

func intervalStyle(v *Values, text string) (string, error) {
	value, err := choice(intervalFormats...)(v, text)
	v.Style.Intervals = datetime.IntervalFormat(max(slices.Index(intervalFormats, value), 0))
	return value, err
}

func byteaOutput(v *Values, text string) (string, error) {
	value, err := choice("hex", "escape")(v, text)
	v.Style.EscapeBytes = value == "escape"
	return value, err
}

func floatDigits(v *Values, text string) (string, error) {
	digits, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || digits < -15 || digits > 3 {
		return "", errInvalid
	}
	v.Style.RoundFloats, v.Style.ExtraDigits = digits <= 0, min(digits, 0)
	return strconv.Itoa(digits), nil
}
