package csv

import (
	"bytes"
	"cmp"

	"github.com/weirdb/weir/connector/format"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

const (
	optionDelimiter    = "delimiter"
	optionQuote        = "quote"
	optionEscape       = "escape"
	optionNoHeader     = "without_header"
	optionNull         = "null"
	optionAllowMissing = "allow_missing_columns"
	optionLastLine     = "last_line"
	optionRepeat       = "repeated_header"
)

// Format is ENCODE CSV.
var Format = &format.Format{
	Name: "csv",
	Read: &decode.Format{
		Options: []string{
			optionDelimiter, optionQuote, optionEscape, optionNoHeader, optionNull, optionAllowMissing, optionLastLine, optionRepeat, decode.OptionEncoding,
		},
		TextJSON:   true,
		Fit:        fit,
		Positional: isHeadless,
	},
	WriteOptions: []string{optionDelimiter, optionQuote, optionEscape, optionNoHeader},
	Files:        files,
}

// A syntax is what the options say of a relation's records.
type syntax struct {
	dialect dialect
	// delimiters holds the one given, or else those that a header is tried with, the default first.
	delimiters string
	// statesQuoting says that an option tells how fields are quoted.
	statesQuoting              bool
	null                       string
	header, allowMissing, wait bool
	// repeat says what a later line is that equals the header: "skip", "read", or empty if no option says.
	repeat string
	// names holds the fields' names, and types their types.
	names []string
	types []sql.Type
}

func fit(spec *decode.Spec) (decode.Syntax, error) {
	s, err := newSyntax(spec.Options, spec.Files)
	if err != nil {
		return decode.Syntax{}, err
	}
	if spec.IncludesPayload(sql.JSON, sql.JSONB) {
		return decode.Syntax{}, sql.Errorf(sql.DatatypeMismatch, "with ENCODE CSV, INCLUDE payload cannot be JSON").WithHint("Use text or bytea.")
	}
	s.names = spec.FieldNames()
	for _, c := range spec.FieldColumns() {
		s.types = append(s.types, c.Type)
	}
	if len(s.names) == 0 && spec.IncludesPayload() {
		return decode.Syntax{}, sql.Errorf(sql.InvalidObjectDefinition, "ENCODE CSV needs a declared column").WithHint("ENCODE BYTES reads whole lines.")
	}
	return decode.Syntax{
		NewParser: func(d *decode.Decoder) decode.Parser { return &parser{Decoder: d, syntax: s} },
		Framing:   new(s.fileFraming()),
	}, nil
}

func isHeadless(options option.Set, isFile bool) bool {
	headless, _ := options.Bool(optionNoHeader, !isFile) // newSyntax reports a bad value.
	return headless
}

func newSyntax(options option.Set, isFile bool) (*syntax, error) {
	headless, err1 := options.Bool(optionNoHeader, !isFile)
	allowMissing, err2 := options.Bool(optionAllowMissing, false)
	lastLine, err3 := options.Choice(optionLastLine, "read", "read", "wait")
	d, err4 := dialectOf(options)
	repeat, err5 := options.Choice(optionRepeat, "", "skip", "read")
	if err := cmp.Or(err1, err2, err3, err4, err5); err != nil {
		return nil, err
	}
	if !headless && !isFile {
		return nil, options.Invalid(optionNoHeader, "true, since a topic has no header")
	}
	if headless && repeat != "" {
		return nil, sql.Errorf(sql.InvalidParameterValue, "the option %s needs a file with a header", optionRepeat)
	}
	s := &syntax{
		dialect: d, delimiters: string(d.delimiter), statesQuoting: options[optionQuote] != "" || options[optionEscape] != "",
		null: options[optionNull], header: !headless, allowMissing: allowMissing, wait: lastLine == "wait", repeat: repeat,
	}
	if _, given := options[optionNull]; !given && d.quote == 0 && d.escape != 0 {
		// MySQL and PostgreSQL write NULL so, and it would otherwise be read as the letter N.
		s.null = string(d.escape) + "N"
	}
	if s.header && options[optionDelimiter] == "" {
		s.delimiters = usualDelimiters
	}
	return s, nil
}

// fileFraming says how files divide into records.
func (s *syntax) fileFraming() feed.Framing {
	framing := s.framing(s.positional())
	if s.header {
		framing.Heading = s.findHeading
		framing.Under = func(heading []byte) feed.Framing { return s.framing(s.layout(heading)) }
	}
	return framing
}

func (s *syntax) framing(l *layout) feed.Framing {
	isWhole := func(last []byte) bool {
		last = bytes.TrimRight(last, "\r\n")
		return !s.wait && (!l.isOpen(last) || l.hasStrayQuote(last, new(splitter)))
	}
	return feed.Framing{Cut: feed.CutAt(l.cut), Whole: isWhole, Guessed: true}
}
