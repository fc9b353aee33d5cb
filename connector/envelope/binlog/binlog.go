// Package binlog reads FORMAT CANAL and FORMAT MAXWELL, the messages of two programs that follow MySQL's binary log.
package binlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/jsonscan"
)

var options = []string{decode.OptionDatabase, decode.OptionTable}

// Canal is FORMAT CANAL.
var Canal = &decode.Envelope{
	Name: "canal", Only: "json", Options: options, Changes: true, Binlog: true, Ordered: true, TextJSON: true, Binary: "latin1",
	New: func(d *decode.Decoder) decode.Unwrap { return newReader(d).canal },
}

// Maxwell is FORMAT MAXWELL.
var Maxwell = &decode.Envelope{
	Name: "maxwell", Only: "json", Options: options, Changes: true, Binlog: true, Binary: "base64",
	New: func(d *decode.Decoder) decode.Unwrap { return newReader(d).maxwell },
}

type reader struct {
	*decode.Decoder
	// row is the row of a change, and old what it was before.
	row, old *decode.Record
}

func newReader(d *decode.Decoder) reader {
	return reader{Decoder: d, row: d.NewRecord(), old: d.NewRecord()}
}

// A binlogEvent holds the members of a Canal or Maxwell message as JSON, nil where absent or null.
type binlogEvent struct {
	kind, data, old []byte
	// These are Canal's ts, es and id.
	converted, executed, batch []byte
	ddl                        bool
	schema                     *decode.Schema
}

// readBinlog returns a message's event, and whether it is of the wanted table.
func (d reader) readBinlog(message int32) (e binlogEvent, wanted bool, err error) {
	b, _, err := d.Open(d.Block.Messages[message].Value)
	if err != nil || b == nil {
		return e, false, err
	}
	if !jsonscan.IsObject(b) {
		return e, false, decode.Explain(b)
	}
	var database, table []byte
	w := jsonscan.Walk(b, 0)
	for err == nil && w.Next() {
		if string(w.Key) == `"mysqlType"` {
			e.schema, err = d.TakeSchema(&w, b, d.parseMySQLTypes)
			continue
		}
		switch value := jsonscan.OrNil(w.Take()); string(w.Key) {
		case `"type"`:
			e.kind = jsonscan.Unquoted(value)
		case `"data"`:
			e.data = value
		case `"old"`:
			e.old = value
		case `"ts"`:
			e.converted = value
		case `"es"`:
			e.executed = value
		case `"id"`:
			e.batch = value
		case `"isDdl"`:
			e.ddl = string(value) == "true"
		case `"database"`:
			database = value
		case `"table"`:
			table = value
		}
	}
	if err == nil && (w.At == jsonscan.Invalid || jsonscan.Space(b, w.At) != len(b)) {
		err = decode.Explain(b)
	}
	if err == nil && e.kind == nil {
		err = errors.New(`the message has no "type", as each of Canal's and Maxwell's does`)
	}
	return e, err == nil && d.Wanted(database, table), err
}

// canal decodes a message of Canal's, which holds any number of rows.
func (d reader) canal(message int32) error {
	d.BeginEvent(message)
	e, wanted, err := d.readBinlog(message)
	if !wanted {
		return err
	}
	d.placeCanal(e.kind, e.converted, e.executed, e.batch)
	switch string(e.kind) {
	case "TRUNCATE":
		d.AddBlank(message, feed.Truncate)
		return nil
	case "INSERT", "UPDATE", "DELETE", "INIT":
	case "QUERY":
		return nil
	default:
		if e.ddl {
			return nil
		}
		return fmt.Errorf(`the type "%s" is not one of Canal's`, e.kind)
	}
	if len(e.data) == 0 || e.data[0] != '[' || (e.old != nil && e.old[0] != '[') {
		return errors.New(`the members "data" and "old" of a Canal message must be arrays`)
	}
	if e.old == nil {
		e.old = []byte("[]")
	}
	olds, more := jsonscan.Walk(e.old, 0), true
	for rows := jsonscan.Walk(e.data, 0); err == nil && rows.Next(); {
		var old []byte
		if more = more && olds.Next(); more {
			old = olds.Take()
		}
		if string(e.kind) == "DELETE" {
			err = d.Remove(message, e.schema, d.row.Set(rows.Take()))
		} else {
			err = d.Change(message, e.schema, d.old.Set(old), d.row.Set(rows.Take()), string(e.kind) == "UPDATE")
		}
	}
	return err
}

var quotedSymbol = regexp.MustCompile(`'((?:[^']|'')*)'`)

// parseMySQLTypes finds the symbols of enums and sets, which Canal sends as numbers.
func (d reader) parseMySQLTypes(raw []byte) (*decode.Schema, error) {
	var types map[string]string
	if err := json.Unmarshal(raw, &types); err != nil {
		return nil, fmt.Errorf(`the member "mysqlType": %w`, err)
	}
	s := d.NewSchema()
	for name, declared := range types {
		kind, list, _ := strings.Cut(declared, "(")
		var symbols []string
		for _, match := range quotedSymbol.FindAllStringSubmatch(list, -1) {
			symbols = append(symbols, strings.ReplaceAll(match[1], "''", "'"))
		}
		switch {
		case symbols == nil:
		case strings.EqualFold(kind, "enum"):
			d.Define(s, name, decode.EnumMeaning(symbols), false)
		case strings.EqualFold(kind, "set"):
			d.Define(s, name, decode.SetMeaning(symbols), false)
		}
	}
	return s, nil
}

// maxwell decodes a message of Maxwell's.
func (d reader) maxwell(message int32) error {
	e, wanted, err := d.readBinlog(message)
	if !wanted {
		return err
	}
	switch string(e.kind) {
	case "insert", "update", "bootstrap-insert":
		return d.Change(message, nil, d.old.Set(e.old), d.row.Set(e.data), string(e.kind) == "update")
	case "delete":
		return d.Remove(message, nil, d.row.Set(e.data))
	}
	for _, prefix := range []string{"bootstrap-", "table-", "database-", "heartbeat"} {
		if strings.HasPrefix(string(e.kind), prefix) {
			return nil
		}
	}
	return fmt.Errorf(`the type "%s" is not one of Maxwell's`, e.kind)
}

// placeCanal completes the Event of a message of Canal's, from its members "type", "ts", "es" and "id".
// Canal gives no position, but converts the log in order, and stamps each message with the time and its batch.
func (d reader) placeCanal(kind, converted, executed, batch []byte) {
	event := d.LastEvent()
	if event == nil {
		return
	}
	event.Kind, event.Place.Position = decode.RowEvent, [4]uint64{jsonscan.WholeNumber(converted), jsonscan.WholeNumber(executed), jsonscan.WholeNumber(batch)}
	if string(kind) == "TRUNCATE" {
		event.Kind = decode.TruncateEvent
	}
}
