package record_test

import (
	"bytes"
	"cmp"
	"errors"
	"testing"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/record"
)

var recordType = sql.Record.Type()

func pair(n, s sql.Value) sql.Value {
	return sql.Value{Bytes: record.AppendField(record.AppendField(nil, []byte("n"), sql.Int4.Type(), n),
		[]byte("s"), sql.Text.Type(), s)}
}

func TestForms(t *testing.T) {
	list := sql.Value{Bytes: array.Build(nil, recordType, pair(sql.Null, sql.TextValue(`a "b"`)))}
	v := sql.Value{Bytes: record.AppendField(pair(sql.WordValue(-3), sql.TextValue("")).Bytes, []byte("l"), recordType.ArrayOf(), list)}
	for _, c := range [][2]string{
		{string(codec.AppendText(nil, recordType, v, nil)), `(-3,"","{""(,\\""a \\""\\""b\\""\\""\\"")""}")`},
		{string(codec.AppendJSON(nil, recordType, v, nil)), `{"n":-3,"s":"","l":[{"n":null,"s":"a \"b\""}]}`},
		{
			string(codec.AppendBinary(nil, recordType, pair(sql.Null, sql.TextValue("x")))),
			"\x00\x00\x00\x02" + "\x00\x00\x00\x17\xff\xff\xff\xff" + "\x00\x00\x00\x19\x00\x00\x00\x01x",
		},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestRecordsSortByFieldWithNullsLast(t *testing.T) {
	sorted := []sql.Value{
		pair(sql.WordValue(-1), sql.Null), pair(sql.WordValue(1), sql.TextValue("")),
		pair(sql.WordValue(1), sql.TextValue("a")), pair(sql.WordValue(1), sql.Null), pair(sql.Null, sql.TextValue("")),
	}
	for i, a := range sorted {
		for j, b := range sorted {
			byKey := bytes.Compare(codec.AppendKey(nil, recordType, a), codec.AppendKey(nil, recordType, b))
			if got := codec.Compare(recordType, a, b); got != cmp.Compare(i, j) || got != byKey {
				t.Errorf("records %d and %d compare as %d, and by key as %d", i, j, got, byKey)
			}
		}
	}
}

func TestCompositeValuesAreReadBack(t *testing.T) {
	mood := sql.NewEnum(20000, "mood", "sad", "so so")
	inner := sql.Struct(sql.Field{Name: "moods", Type: mood.ArrayOf()}, sql.Field{Name: "s", Type: sql.Text.Type()})
	outer := sql.NewComposite(20001, "outer", sql.Field{Name: "n", Type: sql.Int4.Type()}, sql.Field{Name: "in", Type: inner})
	for text, want := range map[string]string{
		`(,)`: `{"n":null,"in":null}`,
		` ( 1 ,"(""{sad,so so}"",\\\\"""""")" ) `: `22P02`,
		` ( 1 ,"(""{sad,so so}"",a b)") `:         `{"n":1,"in":{"moods":["sad","so so"],"s":"a b"}}`,
		`(2,\(\,\"\"\))`:                          `{"n":2,"in":{"moods":null,"s":""}}`,
		`(1,"({glad},)")`:                         `22P02`,
		`(1)`:                                     `22P02`,
		`(1,,)`:                                   `22P02`,
		`(1,) x`:                                  `22P02`,
		`(1,"`:                                    `22P02`,
	} {
		v, err := codec.ParseText(outer, []byte(text), nil)
		if failure, failed := errors.AsType[*sql.Error](err); failed {
			if string(failure.Code) != want {
				t.Errorf("%s: %v", text, err)
			}
			continue
		}
		if got := string(codec.AppendJSON(nil, outer, v, nil)); got != want {
			t.Errorf("%s was read as %s", text, got)
		}
		fromText, textErr := codec.ParseText(outer, codec.AppendText(nil, outer, v, nil), nil)
		fromBinary, binaryErr := codec.ParseBinary(outer, codec.AppendBinary(nil, outer, v))
		rebuilt := record.Build(nil, outer, record.Values(nil, v.Bytes)...)
		if !bytes.Equal(fromText.Bytes, v.Bytes) || !bytes.Equal(fromBinary.Bytes, v.Bytes) || !bytes.Equal(rebuilt, v.Bytes) {
			t.Errorf("%s does not survive its text and binary forms: %v, %v", text, textErr, binaryErr)
		}
	}
}
