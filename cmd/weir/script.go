package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A script is a file of statements.
type script struct {
	name, text string
	statements []parser.Placed
}

// readInput reads a file, or standard input for "-", in the encoding that its byte-order mark names if it has one.
func readInput(path string, stdin io.Reader) (data []byte, err error) {
	if path == "-" {
		data, err = io.ReadAll(stdin)
	} else {
		data, err = os.ReadFile(path)
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return data, err
}

// readScript reads a script, and puts the values of variables into it.
func readScript(path string, stdin io.Reader, values variables) (*script, error) {
	s := &script{name: path}
	if path == "-" {
		s.name = "standard input"
	}
	data, err := readInput(path, stdin)
	if err != nil {
		return nil, err
	}
	s.text = string(data)
	if !utf8.ValidString(s.text) || strings.ContainsRune(s.text, 0) {
		return nil, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", s.name)
	}
	substituted, err := parser.Substitute(s.text, values)
	if err != nil {
		return nil, s.locateInText(err)
	}
	s.text = substituted
	return s, nil
}

// parse parses the whole script, so that none of it runs if some is not SQL.
func (s *script) parse() (err error) {
	if s.statements, err = parser.ParseScript(s.text); err != nil {
		return s.locateInText(parser.BlameVariable(err, s.text))
	}
	return nil
}

// locateInText names the line of an error whose position counts the script's bytes.
func (s *script) locateInText(err error) error {
	if e, ok := errors.AsType[*sql.Error](err); ok && e.Position > 0 {
		return s.at(e.Position-1, err)
	}
	return fmt.Errorf("%s: %w", s.name, err)
}

// locate names the line of a statement's error, whose position counts the statement's characters.
func (s *script) locate(err error, st parser.Placed) error {
	offset := st.Offset
	if e, ok := errors.AsType[*sql.Error](err); ok && e.Position > 0 {
		characters := []rune(st.Text())
		offset += len(string(characters[:min(e.Position-1, len(characters))]))
	}
	return s.at(offset, err)
}

func (s *script) at(offset int, err error) error {
	return fmt.Errorf("%s:%d: %w", s.name, parser.Line(s.text, offset), err)
}
