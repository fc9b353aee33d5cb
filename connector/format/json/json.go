// Package json is ENCODE JSON: one object to a message or a line.
package json

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/weirdb/weir/connector/format"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/connector/internal/option"
)

// Format is ENCODE JSON.
var Format = &format.Format{
	Name: "json",
	Read: &decode.Format{Records: true, KeepNulls: "value.converter.replace.null.with.default=false", Fit: fit},
	Messages: func(_ context.Context, spec *encode.Spec, _ option.Set, _ string) (encode.Encoding, error) {
		return newEncoding(spec), nil
	},
	Files: func(spec *encode.Spec, _ option.Set) (encode.FileFormat, error) { return lines(spec), nil },
}

func fit(*decode.Spec) (decode.Syntax, error) {
	return decode.Syntax{
		NewParser: func(d *decode.Decoder) decode.Parser { return parser{d} },
		Framing:   &feed.Framing{Whole: isWhole, Broken: isBroken},
	}, nil
}

// isWhole reports whether more bytes could not complete a line.
func isWhole(line []byte) bool {
	var value json.RawMessage
	return !errors.Is(json.NewDecoder(bytes.NewReader(line)).Decode(&value), io.ErrUnexpectedEOF)
}

// isBroken reports whether a whole line is anything but one object.
func isBroken(line []byte) bool {
	return !jsonscan.IsObject(bytes.TrimSpace(line)) || !json.Valid(line)
}

// A parser has little to do, since a decoder's records are JSON already.
type parser struct{ d *decode.Decoder }

func (parser) BeginBlock(context.Context) {}

func (p parser) AddRow(message int32) error {
	record, s, err := p.d.OpenJSON(p.d.Block.Messages[message].Value)
	if err != nil || record == nil {
		return err
	}
	return p.d.AddRecord(message, s, record)
}

func (p parser) AddRows(first int32) (added, refused int32) { return p.d.AddJSONRows(first) }

func (p parser) OpenValue(value []byte) ([]byte, *decode.Schema, error) { return p.d.OpenJSON(value) }

func (parser) OwnsKey([]byte) bool { return false }

func (p parser) OpenKey(key []byte) ([]byte, *decode.Schema, error) { return p.d.OpenJSON(key) }

func (parser) BranchMeaning([]byte) decode.Meaning { return decode.Meaning{} }
