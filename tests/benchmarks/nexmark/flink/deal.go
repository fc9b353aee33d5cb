package flink

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"strconv"
)

// Readers is Flink's parallelism, as in config.properties.
const Readers = 2

// deal hands a file's lines in turn to one file per reader, once. Flink gives a
// file to a single reader, and so all of them work and move through time together.
func deal(file, dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(dir+".tmp", 0o750); err != nil {
		return err
	}
	for part := range Readers {
		if err := copyShare(file, filepath.Join(dir+".tmp", "part-"+strconv.Itoa(part)), part); err != nil {
			return err
		}
	}
	return os.Rename(dir+".tmp", dir)
}

func copyShare(from, to string, part int) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	lines, w := bufio.NewScanner(in), bufio.NewWriterSize(out, 1<<20)
	for n := 0; lines.Scan(); n++ {
		if n%Readers == part {
			_, _ = w.Write(lines.Bytes()) // Flush returns the error.
			_ = w.WriteByte('\n')
		}
	}
	return errors.Join(lines.Err(), w.Flush(), out.Close())
}
