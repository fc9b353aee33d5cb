package workload

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// table writes one JSON object per line. No generated value needs escaping.
type table struct {
	file *os.File
	w    *bufio.Writer
	line []byte
	rows int
}

func create(dir, name string) (*table, error) {
	f, err := os.Create(filepath.Join(dir, name+".jsonl"))
	return &table{file: f, w: bufio.NewWriterSize(f, 1<<20)}, err
}

func (t *table) key(name string) {
	sep := byte(',')
	if len(t.line) == 0 {
		sep = '{'
	}
	t.line = append(append(append(t.line, sep, '"'), name...), '"', ':')
}

func (t *table) num(name string, v int) {
	t.key(name)
	t.line = strconv.AppendInt(t.line, int64(v), 10)
}

func (t *table) text(name, v string) {
	t.key(name)
	t.line = append(append(append(t.line, '"'), v...), '"')
}

func (t *table) stamp(name string, ms int) {
	t.text(name, epoch.Add(time.Duration(ms)*time.Millisecond).Format("2006-01-02 15:04:05.000"))
}

func (t *table) endRow() {
	t.line = append(t.line, '}', '\n')
	_, _ = t.w.Write(t.line) // an error is kept by the writer and returned by close
	t.line = t.line[:0]
	t.rows++
}

func (t *table) close() error { return errors.Join(t.w.Flush(), t.file.Close()) }
