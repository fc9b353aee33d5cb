package binlog

import (
	"bufio"
	"bytes"
	"io"
	"os"

	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/sql"
)

// A prepared holds the events of an XA transaction until its outcome is known.
// The log has them where it was prepared, and its commit or rollback any time later, under another GTID.
type prepared struct {
	// xid is the application's name for the transaction, as the log spells it.
	xid string
	// id is the GTID under which the events were logged.
	id gtid.ID
	// The earlier events are in the file, if there is one, and the later in the tail.
	file *os.File
	tail []byte
}

// tailBytes is how much of a transaction is kept in memory.
const tailBytes = 64 << 10

// add keeps an event. If that takes a file, it is made in a folder.
func (p *prepared) add(event []byte, folder string) (err error) {
	p.tail = append(p.tail, event...)
	if len(p.tail) < tailBytes {
		return nil
	}
	if p.file == nil {
		p.file, err = os.CreateTemp(folder, "xa-")
		if err != nil {
			return cannotKeep(err)
		}
		// Without a name, the file does not outlast a crash.
		_ = os.Remove(p.file.Name())
	}
	if _, err := p.file.Write(p.tail); err != nil {
		return cannotKeep(err)
	}
	p.tail = nil
	return nil
}

// events returns what was added.
func (p *prepared) events() (io.Reader, error) {
	if p.file == nil {
		return bytes.NewReader(p.tail), nil
	}
	if _, err := p.file.Seek(0, io.SeekStart); err != nil {
		return nil, cannotKeep(err)
	}
	return io.MultiReader(bufio.NewReader(p.file), bytes.NewReader(p.tail)), nil
}

func (p *prepared) close() {
	if p != nil && p.file != nil {
		_ = p.file.Close()
	}
}

func cannotKeep(err error) error {
	return sql.Errorf(sql.IOError, "cannot keep the rows of a prepared XA transaction: %v", err)
}
