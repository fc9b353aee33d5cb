package refill

import (
	"bytes"
	"encoding/binary"

	"github.com/weirdb/weir/connector"
)

// A version is a row as some message left it.
type version struct {
	versionHead
	// cells has a cellState for each column. It is empty if all are known.
	cells []byte
	// row is encoded as a stored one is. Only its known cells mean anything.
	row []byte
}

// A versionHead is the part of a version whose size is fixed.
type versionHead struct {
	// Stream is the partition or the file of the message. Only the messages of one stream have a sure order.
	Stream int32
	// Time orders streams as well as can be: it is the record's timestamp, or the file's number.
	Time int64
	// Place and Origin are those of Debezium's event, or zero.
	Place  connector.Place
	Origin uint32
	// Repeat says that the stream had gone past this event before it came again.
	Repeat bool
	// Change is the change of key that the cells in the state inOldKey go back to.
	Change uint64
	// These are the lengths of cells and row, in the stored form.
	CellBytes, RowBytes uint32
}

// A cellState says whether a version has the value of a column.
type cellState = byte

const (
	known cellState = iota
	// missing was left out as unchanged, and the message that had it is not at hand.
	missing
	// unmentioned was left out, and may not exist upstream.
	unmentioned
	// inOldKey was left out of a change of key. The other half has it, and may be read later.
	inOldKey
)

func (v *version) state(column int) cellState {
	if len(v.cells) == 0 {
		return known
	}
	return v.cells[column]
}

// precedes reports whether the upstream log has v's event before that of another version.
func (v *version) precedes(other *version) bool {
	return v.Origin == other.Origin && v.Place.Positioned() && other.Place.Positioned() && v.Place.Before(&other.Place)
}

// appendVersions appends the stored form of some versions.
func appendVersions(dst []byte, versions ...version) (_ []byte, err error) {
	for _, v := range versions {
		v.CellBytes, v.RowBytes = uint32(len(v.cells)), uint32(len(v.row))
		dst, err = binary.Append(dst, binary.LittleEndian, &v.versionHead)
		if err != nil {
			return nil, err
		}
		dst = append(append(dst, v.cells...), v.row...)
	}
	return dst, nil
}

// decodeVersions returns versions that share no memory with their stored form.
func decodeVersions(stored []byte) (versions []version, err error) {
	for rest := bytes.Clone(stored); len(rest) > 0; {
		var v version
		headBytes, err := binary.Decode(rest, binary.LittleEndian, &v.versionHead)
		if err != nil {
			return nil, err
		}
		rest = rest[headBytes:]
		v.cells, rest = rest[:v.CellBytes], rest[v.CellBytes:]
		v.row, rest = rest[:v.RowBytes], rest[v.RowBytes:]
		versions = append(versions, v)
	}
	return versions, nil
}
