package file

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/weirdb/weir/sql"
)

// checkJoin deals with a last line that was read up to byte at with no newline, and has since gone on.
// A later view reads that line in one piece, so what follows at must never count as a line of its own.
func (f *Feed) checkJoin(s span, at int64) error {
	if at <= f.body || at >= s.end.Bytes || f.skipLost {
		return nil
	}
	if f.framing.Guessed {
		return f.checkGuess(s, at)
	}
	start, err := lastLine(f.open, at)
	if start = bytes.TrimPrefix(start, byteOrderMark); err != nil || isBlank(start) {
		return err
	}
	rest, err := bufio.NewReader(io.NewSectionReader(f.open, at, min(s.end.Bytes-at, maxLine))).ReadBytes('\n')
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case isBlank(rest) || len(rest) == maxLine: // Reading a line that is too long reports it.
		return nil
	case f.framing.Broken(start):
		f.body = at + int64(len(rest)) // The line has its dead letter already.
		return nil
	}
	return wentOn(s, at).WithHint("Put a newline at that byte, and make the source anew.")
}

// checkGuess is checkJoin for a format in which only a newline confirms the end of a line.
func (f *Feed) checkGuess(s span, at int64) error {
	var around [2]byte
	if _, err := f.open.ReadAt(around[:], at-1); err != nil || bytes.ContainsAny(around[:], "\r\n") {
		return err
	}
	return wentOn(s, at).WithHint("For files that are written in parts of lines, make the source anew with the option last_line = 'wait'.")
}

func wentOn(s span, at int64) *sql.Error {
	return sql.Errorf(sql.BadCopyFileFormat, "the last line of file %q was read with no newline, and has since gone on at byte %d", s.name, at)
}

func isBlank(text []byte) bool { return len(bytes.Trim(text, " \t\r\n")) == 0 }
