package flink

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"github.com/weirdb/weir/tests/benchmarks/dataset"
)

// Readers is Flink's parallelism, as in config.properties.
const Readers = 2

// Deal hands a file's lines to one file per reader in dir, unless that exists. The remainder of what spread gives for
// the nth line picks its file. Flink gives a file to a single reader, and so all of them work and move through time together.
func Deal(file, dir string, spread func(n int, line []byte) int) error {
	return dataset.Ensure(dir, func(dir string) error {
		for part := range Readers {
			wanted := func(n int, line []byte) bool { return spread(n, line)%Readers == part }
			if err := copyLines(file, filepath.Join(dir, "part-"+strconv.Itoa(part)), wanted); err != nil {
				return err
			}
		}
		return nil
	})
}

func copyLines(from, to string, wanted func(n int, line []byte) bool) error {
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
		if wanted(n, lines.Bytes()) {
			_, _ = w.Write(lines.Bytes()) // Flush returns the error.
			_ = w.WriteByte('\n')
		}
	}
	return errors.Join(lines.Err(), w.Flush(), out.Close())
}
