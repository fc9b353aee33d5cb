package decode

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// A binlogEvent holds the members of a Canal or Maxwell message as JSON, nil where absent or null.
type binlogEvent struct {
	kind, data, old []byte
	// These are Canal's ts, es and id.
	converted, executed, batch []byte
	ddl                        bool
	schema                     *schema
}

// readBinlog returns a message's event, and whether it is of the wanted table.
func (d *Decoder) readBinlog(message int32) (e binlogEvent, wanted bool, err error) {
	b, _, err := d.open(d.block.Messages[message].Value)
	if err != nil || b == nil {
		return e, false, err
	}
	if !isObject(b) {
		return e, false, explain(b)
	}
	var database, table []byte
	w := jsonscan.Walk(b, 0)
	for err == nil && w.Next() {
		if string(w.Key) == `"mysqlType"` {
			e.schema, err = d.takeSchema(&w, b, d.parseMySQLTypes)
			continue
		}
		switch value := orNil(w.Take()); string(w.Key) {
		case `"type"`:
			e.kind = unquoted(value)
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
		err = explain(b)
	}
	if err == nil && e.kind == nil {
		err = errors.New(`the message has no "type", as each of Canal's and Maxwell's does`)
	}
	return e, err == nil && d.wanted(database, table), err
}

// canal decodes a message of Canal's, which holds any number of rows.
func (d *Decoder) canal(message int32) error {
	d.beginEvent(message)
	e, wanted, err := d.readBinlog(message)
	if !wanted {
		return err
	}
	d.placeCanal(e.kind, e.converted, e.executed, e.batch)
	switch string(e.kind) {
	case "TRUNCATE":
		d.addBlank(message, Truncate)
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
			err = d.remove(message, e.schema, rows.Take())
		} else {
			err = d.change(message, e.schema, old, rows.Take(), string(e.kind) == "UPDATE")
		}
	}
	return err
}

var quotedSymbol = regexp.MustCompile(`'((?:[^']|'')*)'`)

// parseMySQLTypes finds the symbols of enums and sets, which Canal sends as numbers.
func (d *Decoder) parseMySQLTypes(raw []byte) (*schema, error) {
	var types map[string]string
	if err := json.Unmarshal(raw, &types); err != nil {
		return nil, fmt.Errorf(`the member "mysqlType": %w`, err)
	}
	s := d.newSchema()
	for name, declared := range types {
		kind, list, _ := strings.Cut(declared, "(")
		m := meaning{sense: map[string]sense{"enum": ordinal, "set": bitmask}[strings.ToLower(kind)]}
		for _, match := range quotedSymbol.FindAllStringSubmatch(list, -1) {
			m.symbols = append(m.symbols, strings.ReplaceAll(match[1], "''", "'"))
		}
		if m.symbols != nil {
			d.define(s, name, m, false)
		}
	}
	return s, nil
}

// maxwell decodes a message of Maxwell's.
func (d *Decoder) maxwell(message int32) error {
	e, wanted, err := d.readBinlog(message)
	if !wanted {
		return err
	}
	switch string(e.kind) {
	case "insert", "update", "bootstrap-insert":
		return d.change(message, nil, e.old, e.data, string(e.kind) == "update")
	case "delete":
		return d.remove(message, nil, e.data)
	}
	for _, prefix := range []string{"bootstrap-", "table-", "database-", "heartbeat"} {
		if strings.HasPrefix(string(e.kind), prefix) {
			return nil
		}
	}
	return fmt.Errorf(`the type "%s" is not one of Maxwell's`, e.kind)
}
