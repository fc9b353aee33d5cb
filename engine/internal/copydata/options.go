// Package copydata reads and writes the text, CSV and binary formats of COPY.
package copydata

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/parser"
)

// binarySignature starts the binary format.
const binarySignature = "PGCOPY\n\xff\r\n\x00"

// endMarker, alone on a line, ends text and CSV data.
const endMarker = `\.`

// A Format describes the data of one COPY.
type Format struct {
	Binary bool

	names []string
	types []sql.Type
	clock datetime.Clock

	csv                      bool
	header, matchHeader      bool
	delimiter, quote, escape byte
	null                     string
	// These have an entry for each column.
	forceQuote, forceNull, forceNotNull []bool
}

var known = []string{
	"format", "freeze", "delimiter", "null", "header", "quote", "escape", "force_quote", "force_not_null", "force_null", "encoding", "on_error",
}

// NewFormat checks the options of a COPY of the given columns.
func NewFormat(statement *parser.Copy, names []string, types []sql.Type, clock datetime.Clock) (f *Format, err error) {
	defer sql.Catch(&err)
	o := options{given: map[string]string{}, names: names}
	for _, option := range statement.Options {
		if _, again := o.given[option.Name]; again {
			return nil, sql.Errorf(sql.SyntaxError, "conflicting or redundant options").At(option.Pos)
		}
		if option.Name == "default" || option.Name == "log_verbosity" {
			return nil, sql.Unsupported("the option %q of COPY", option.Name).At(option.Pos)
		}
		if !slices.Contains(known, option.Name) {
			return nil, sql.Errorf(sql.SyntaxError, "option %q not recognized", option.Name).At(option.Pos)
		}
		o.given[option.Name] = option.Value
	}
	o.only("encoding", "utf8", "utf-8", "unicode")
	o.only("on_error", "stop")
	if statement.From {
		o.refuse(sql.FeatureNotSupported, "cannot be used with COPY FROM", "force_quote")
	} else {
		o.refuse(sql.InvalidParameterValue, "cannot be used with COPY TO", "force_null", "force_not_null", "freeze")
	}
	f = &Format{names: names, types: types, clock: clock}
	f.configure(o)
	if f.matchHeader && !statement.From {
		return nil, sql.Errorf(sql.FeatureNotSupported, `cannot use "match" with HEADER in COPY TO`)
	}
	return f, f.check()
}

func (f *Format) configure(o options) {
	f.delimiter, f.null = '\t', `\N`
	switch format := cmp.Or(o.given["format"], "text"); format {
	case "binary":
		f.Binary = true
		o.refuse(sql.SyntaxError, "cannot be used in BINARY mode", "delimiter", "null")
	case "csv":
		f.csv, f.delimiter, f.null = true, ',', ""
	case "text":
	default:
		panic(sql.Errorf(sql.InvalidParameterValue, "COPY format %q not recognized", format))
	}
	if !f.csv {
		o.refuse(sql.FeatureNotSupported, "requires CSV mode", "quote", "escape", "force_quote", "force_null", "force_not_null")
	}
	if null, ok := o.given["null"]; ok {
		f.null = null
	}
	f.delimiter, f.quote = o.char("delimiter", f.delimiter), o.char("quote", '"')
	f.escape = o.char("escape", f.quote)
	f.forceQuote, f.forceNull, f.forceNotNull = o.columns("force_quote"), o.columns("force_null"), o.columns("force_not_null")
	f.matchHeader = strings.EqualFold(o.given["header"], "match")
	f.header = f.matchHeader || o.boolean("header")
}

func (f *Format) check() error {
	invalid := func(message string) error { return sql.Errorf(sql.InvalidParameterValue, "%s", message) }
	switch {
	case f.Binary && f.header:
		return sql.Errorf(sql.FeatureNotSupported, "cannot specify HEADER in BINARY mode")
	case strings.ContainsAny(string(f.delimiter)+f.null, "\r\n"):
		return invalid("COPY delimiter and null representation cannot use newline or carriage return")
	case !f.csv && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, f.delimiter) >= 0:
		return invalid(`COPY delimiter cannot be "` + string(f.delimiter) + `"`)
	case f.csv && f.delimiter == f.quote:
		return invalid("COPY delimiter and quote must be different")
	case strings.IndexByte(f.null, f.delimiter) >= 0 || f.csv && strings.IndexByte(f.null, f.quote) >= 0:
		return invalid("COPY delimiter and quote must not appear in the NULL specification")
	}
	return nil
}

// options reads a COPY's options. Its methods panic with a *sql.Error, which NewFormat returns.
type options struct {
	given map[string]string
	names []string
}

func (o options) refuse(code sql.Code, why string, names ...string) {
	for _, name := range names {
		if _, ok := o.given[name]; ok {
			panic(sql.Errorf(code, "COPY %s %s", strings.ToUpper(name), why))
		}
	}
}

func (o options) only(name string, values ...string) {
	if value, ok := o.given[name]; ok && !slices.Contains(values, strings.ToLower(value)) {
		panic(sql.Unsupported("COPY with %s %q", strings.ToUpper(name), value))
	}
}

func (o options) char(name string, fallback byte) byte {
	value, ok := o.given[name]
	if !ok {
		return fallback
	}
	if len(value) != 1 {
		panic(sql.Errorf(sql.FeatureNotSupported, "COPY %s must be a single one-byte character", name))
	}
	return value[0]
}

func (o options) boolean(name string) bool {
	value, err := codec.ParseText(sql.Bool.Type(), []byte(cmp.Or(o.given[name], "false")), time.UTC)
	if err != nil {
		panic(sql.Errorf(sql.SyntaxError, "%s requires a Boolean value", name))
	}
	return value.Word != 0
}

// columns says which columns an option lists.
func (o options) columns(name string) []bool {
	list := o.given[name]
	listed := slices.Repeat([]bool{list == "*"}, len(o.names))
	if list == "" || list == "*" {
		return listed
	}
	for column := range strings.SplitSeq(list, ",") {
		i := slices.Index(o.names, column)
		if i < 0 {
			panic(sql.Errorf(sql.InvalidColumnReference, "%s column %q not referenced by COPY", strings.ToUpper(name), column))
		}
		listed[i] = true
	}
	return listed
}
