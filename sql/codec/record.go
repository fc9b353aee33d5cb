package codec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/record"
)

var errRecordInput = sql.Errorf(sql.FeatureNotSupported, "input of anonymous composite types is not implemented")

func appendRecordText(dst, data []byte, zone *time.Location, end int) []byte {
	dst = append(dst, '(')
	separator := ""
	for f := range record.Fields(data) {
		if dst, separator = append(dst, separator...), ","; f.Value.Null {
			continue
		}
		start := len(dst)
		dst = appendTextUpTo(dst, f.Type, f.Value, zone, end)
		if len(dst) == start || bytes.ContainsAny(dst[start:], `(),"\`+spaces) {
			dst = quoteTail(dst, start, end, '"')
		}
	}
	return append(dst, ')')
}

func appendRecordBinary(dst, data []byte) []byte {
	count := 0
	for range record.Fields(data) {
		count++
	}
	dst = appendInt32s(dst, count)
	for f := range record.Fields(data) {
		dst = appendInt32s(dst, int(cmp.Or(f.OID, f.Type.OID())))
		start := len(dst)
		dst = appendSized(dst, f.Type, f.Value)
		if f.Type.Array && f.ElemOID != 0 && !f.Value.Null {
			binary.BigEndian.PutUint32(dst[start+sizedElemOIDOffset:], f.ElemOID)
		}
	}
	return dst
}

// sizedElemOIDOffset is where an array's binary form has its elements' OID: after its length, rank and flags.
const sizedElemOIDOffset = 12

func parseRecordBinary(t sql.Type, data []byte) ([]byte, error) {
	if !t.IsComposite() {
		return nil, errRecordInput
	}
	fields := t.Fields()
	if len(data) < 4 {
		return nil, badBinary(t)
	}
	if count := int(int32(binary.BigEndian.Uint32(data))); count != len(fields) {
		return nil, sql.Errorf(sql.DatatypeMismatch, "wrong number of columns: %d, expected %d", count, len(fields))
	}
	data = data[4:]
	var dst []byte
	for i, f := range fields {
		if len(data) < 8 {
			return nil, badBinary(t)
		}
		oid, size := binary.BigEndian.Uint32(data), int(int32(binary.BigEndian.Uint32(data[4:])))
		data = data[8:]
		if !mayStandFor(oid, f.Type) {
			return nil, sql.Errorf(sql.DatatypeMismatch, "binary data has type %d instead of expected %d (%s) in record column %d",
				oid, f.Type.OID(), f.Type, i+1)
		}
		if size < -1 || size > len(data) {
			return nil, badBinary(t)
		}
		v := sql.Null
		if size >= 0 {
			var err error
			if v, err = ParseBinary(f.Type, data[:size]); err != nil {
				return nil, err
			}
			data = data[size:]
		}
		dst = record.AppendField(dst, []byte(f.Name), f.Type, v)
	}
	if len(data) > 0 {
		return nil, badBinary(t)
	}
	return dst, nil
}

// mayStandFor reports whether binary data that names an OID may be read as type t.
// The data may come from another server, so only the OIDs of built-in types can disagree.
func mayStandFor(oid uint32, t sql.Type) bool {
	return oid == t.OID() || oid >= sql.FirstUserOID || t.NamedOID() != 0
}

func appendRecordKey(dst, data []byte) []byte {
	for f := range record.Fields(data) {
		dst = appendItemKey(dst, f.Type, f.Value)
	}
	return append(dst, keyEnd)
}

// compareRecords orders fields of different types by their keys.
func compareRecords(a, b []byte) (order int) {
	for order == 0 && len(a) > 0 && len(b) > 0 {
		var x, y record.Field
		x, a = record.Cut(a)
		y, b = record.Cut(b)
		if x.Type.Base() == y.Type.Base() {
			order = compareItems(x.Type, x.Value, y.Value)
		} else {
			order = bytes.Compare(appendItemKey(nil, x.Type, x.Value), appendItemKey(nil, y.Type, y.Value))
		}
	}
	return cmp.Or(order, cmp.Compare(len(a), len(b)))
}
