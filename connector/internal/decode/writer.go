package decode

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// A writer is what a message shows of the program that wrote it, which decides how its values are read.
type writer struct {
	// debezium says that values are in Debezium's encodings.
	debezium bool
	// textJSON says that a value for a JSON column is a string which holds JSON.
	textJSON bool
	// connector is Debezium's name for the kind of database, if the message has it.
	connector []byte
	// source is the member of that name in a Debezium event.
	source []byte
	// snapshot says that the event is a row of a snapshot.
	snapshot bool
	// noOldRow says that the event is an update of which the database may not have logged the whole old row.
	noOldRow bool
}

const headerConnector = "__debezium.context.connectorName"

// writerOfRecord returns the writer of a message that is a row, as far as the options and its headers tell.
func (d *Decoder) writerOfRecord(message int32) writer {
	w := d.spec.writer
	if connector := d.header(message, headerConnector); connector != nil {
		w.debezium, w.textJSON, w.connector = true, true, connector
	}
	return w
}

// header returns the value of a message's last header with a name, or nil.
func (d *Decoder) header(message int32, name string) []byte {
	if len(d.block.Meta) == 0 {
		return nil
	}
	for _, h := range slices.Backward(d.block.Meta[message].Headers) {
		if h.Key == name {
			return h.Value
		}
	}
	return nil
}

func (w *writer) isPostgres() bool { return string(w.connector) == "postgresql" }

func (w *writer) isMySQL() bool {
	return string(w.connector) == "mysql" || string(w.connector) == "mariadb"
}

// olderThan reports whether the event names a release of Debezium before major.minor.
func (w *writer) olderThan(major, minor int) bool {
	parts := strings.Split(string(bytes.Trim(pluck(w.source, `"version"`), `"`)), ".")
	if len(parts) < 2 {
		return false
	}
	gotMajor, errMajor := strconv.Atoi(parts[0])
	gotMinor, errMinor := strconv.Atoi(parts[1])
	return errMajor == nil && errMinor == nil && slices.Compare([]int{gotMajor, gotMinor}, []int{major, minor}) < 0
}
