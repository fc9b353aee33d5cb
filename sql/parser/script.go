package parser

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

// A Placed is a statement of a script, with the byte offset at which it starts.
type Placed struct {
	Statement
	Offset int
}

// Line returns the line, counted from one, that a byte offset in text is on. A line ends with LF, CRLF or CR.
func Line(text string, offset int) int {
	before := text[:min(offset, len(text))]
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
}

// A Variable is a place where a script uses one of psql's variables: :name, :'name' or :"name".
type Variable struct {
	Name string
	// Quote is the quotation mark around the name, if it has one.
	Quote string
	// Start and End are byte offsets.
	Start, End int
}

const variableName = `[\w[:^ascii:]]+`

var (
	variableUse       = regexp.MustCompile(`^:(` + variableName + `|'` + variableName + `'|"` + variableName + `")`)
	wholeVariableName = regexp.MustCompile(`^` + variableName + `$`)
)

// IsVariableName reports whether a variable can have the name.
func IsVariableName(name string) bool { return wholeVariableName.MatchString(name) }

// Variables returns the uses of variables in text. Strings, quoted names, comments and casts hold none.
func Variables(text string) (uses []Variable, err error) {
	defer func() { err = withoutExcerpt(err, text) }()
	defer sql.Catch(&err)
	for _, t := range scan(text) {
		if t.kind != pg.Token_ASCII_58 {
			continue
		}
		use := variableUse.FindString(text[t.start:])
		if use == "" {
			continue
		}
		v := Variable{Name: strings.Trim(use, `:'"`), Start: t.start, End: t.start + len(use)}
		if use[1] == '\'' || use[1] == '"' {
			v.Quote = use[1:2]
		}
		uses = append(uses, v)
	}
	return uses, nil
}

// Substitute puts the values of variables into text, as psql does. One that has no value stays as
// it is, since a[1:n] is SQL too. A value that is not quoted may use other variables.
func Substitute(text string, values map[string]string) (string, error) {
	uses, err := Variables(text)
	if err != nil {
		return "", err
	}
	return expand(text, uses, values, nil), nil
}

// expand replaces the uses in text. within names the variables whose values the text has come from.
// An unquoted use of one of those stays as it is, since it would never end.
func expand(text string, uses []Variable, values map[string]string, within []string) string {
	var result strings.Builder
	copied := 0
	for _, use := range uses {
		value, given := values[use.Name]
		if !given || use.Quote == "" && slices.Contains(within, use.Name) {
			continue
		}
		switch use.Quote {
		case `'`:
			value = literalOnOneLine(value)
		case `"`:
			value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
		default:
			inner, _ := Variables(value) // The parser reports a value that cannot be scanned, where it is used.
			value = expand(value, inner, values, append(slices.Clip(within), use.Name))
		}
		result.WriteString(text[copied:use.Start])
		result.WriteString(value)
		copied = use.End
	}
	return result.String() + text[copied:]
}

// BlameVariable rewords an error from parsing text, if it is at a variable that has been given no value.
func BlameVariable(err error, text string) error {
	failure, ok := errors.AsType[*sql.Error](err)
	if !ok || failure.Code != sql.SyntaxError {
		return err
	}
	uses, _ := Variables(text) // Text that cannot be scanned has none.
	for _, use := range uses {
		if use.Start == failure.Position-1 {
			return use.Missing()
		}
	}
	return err
}

// Missing returns the error that says that the variable has no value.
func (v Variable) Missing() *sql.Error {
	return sql.Errorf(sql.UndefinedParameter, "variable %q has no value", v.Name).At(v.Start).WithHint("Give it one with -v %s=VALUE.", v.Name)
}

var literalEscapes = strings.NewReplacer(`'`, `''`, `\`, `\\`, "\n", `\n`, "\r", `\r`)

// literalOnOneLine quotes a string so that the lines after it keep their numbers.
func literalOnOneLine(value string) string {
	if strings.ContainsAny(value, "\\\n\r") {
		return fmt.Sprintf(" E'%s'", literalEscapes.Replace(value))
	}
	return "'" + literalEscapes.Replace(value) + "'"
}

// Words returns the names and key words in text, folded to lower case unless they are quoted.
func Words(text string) (words []string, err error) {
	defer sql.Catch(&err)
	p := &parser{source: &source{text: text}, tokens: scan(text)}
	for !p.done() {
		if t := p.peek(0); t.isWord() && t.kind != pg.Token_UIDENT {
			words = append(words, p.label().Name)
		} else {
			p.next()
		}
	}
	return words, nil
}

// Canonical returns text without what makes no difference to the scanner: spacing, comments, the case of
// words, and quotes around a name that needs none. The result is for comparing, and need not be SQL.
func Canonical(text string) (canonical string, err error) {
	defer sql.Catch(&err)
	p := &parser{source: &source{text: text}, tokens: scan(text)}
	var parts []string
	for !p.done() {
		switch t := p.peek(0); {
		case t.kind == pg.Token_IDENT, t.keyword == pg.KeywordKind_UNRESERVED_KEYWORD:
			parts = append(parts, fmt.Sprintf("%q", p.label().Name))
		case t.kind != pg.Token_UIDENT && t.isWord():
			parts = append(parts, p.label().Name)
		default:
			parts = append(parts, p.textOf(p.next()))
		}
	}
	return strings.Join(parts, " "), nil
}
