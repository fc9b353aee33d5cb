package file

import (
	"bytes"
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"slices"
	"time"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

const (
	// maxLine bounds the bytes of one line.
	maxLine = 64 << 20
	// headBytes is how much of a file's start identifies it.
	headBytes = 1024
	// headingBytes bounds a header and what is above it.
	headingBytes = 256 << 10
)

var byteOrderMark = []byte("\ufeff")

// read fills b from the first span of the plan, and reports whether the position moved.
func (f *Feed) read(b *feed.Block) (moved bool, err error) {
	s := f.plan[0]
	at, begun := f.position.files[s.name]
	if !begun {
		at.Order = len(f.position.files)
	}
	if f.open == nil {
		if at, err = f.begin(s, at); errors.Is(err, fs.ErrNotExist) {
			return f.passDeleted(b, s, at)
		} else if err == nil {
			err = cmp.Or(f.findBody(s), f.checkJoin(s, at.Bytes))
		}
		if err != nil {
			f.Close()
			return false, err
		}
	}
	used, err := f.readLines(b, s, at.Bytes)
	if err == nil && (at.Bytes < headBytes || at.Head == 0) {
		at.Head, err = f.head(at.Bytes + used)
	}
	if errors.Is(err, io.EOF) {
		return false, cutShort(s)
	} else if err != nil {
		b.Reset()
		return false, err
	}
	if at.Bytes += used; at.Bytes >= s.end.Bytes {
		f.plan = f.plan[1:]
		f.Close()
	}
	if before := f.position.files[s.name]; at.Bytes == before.Bytes && at.Head == before.Head && used == 0 {
		return false, nil
	}
	f.advance(b, used, s.name, at)
	return true, nil
}

// begin opens a span's file and checks that it is the one that was read before.
// It returns where to go on.
func (f *Feed) begin(s span, at fileProgress) (_ fileProgress, err error) {
	if f.open, err = f.root.Open(s.name); err != nil {
		return at, err
	}
	info, err := f.open.Stat()
	if err != nil {
		return at, err
	}
	for _, known := range []fileProgress{at, s.end} {
		if known.Head == 0 {
			continue
		}
		head, err := f.head(known.Bytes)
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return at, err
		case head == known.Head && info.Size() >= known.Bytes:
		case f.skipLost:
			return fileProgress{Order: at.Order}, nil
		default:
			return at, feed.Lost("file %q was cut short or replaced after %d of its bytes had been read", s.name, known.Bytes)
		}
	}
	return at, nil
}

// findBody looks at the start of the open file for a byte-order mark and a header.
func (f *Feed) findBody(s span) error {
	start := make([]byte, min(s.end.Bytes, int64(len(byteOrderMark))))
	if f.framing.Heading != nil {
		start = make([]byte, min(s.end.Bytes, headingBytes))
	}
	if _, err := f.open.ReadAt(start, 0); err == io.EOF {
		return cutShort(s)
	} else if err != nil {
		return err
	}
	if bytes.HasPrefix(start, []byte{0xff, 0xfe}) || bytes.HasPrefix(start, []byte{0xfe, 0xff}) {
		return sql.Errorf(sql.CharacterNotInRepertoire, "file %q is in UTF-16", s.name).WithHint("Save it as UTF-8.")
	}
	text := bytes.TrimPrefix(start, byteOrderMark)
	f.heading, f.body, f.cut = nil, int64(len(start)-len(text)), f.framing.Cut
	if f.framing.Heading == nil || len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	heading, end, err := f.framing.Heading(text)
	if err != nil {
		if info, stat := f.open.Stat(); stat == nil && f.until == nil && time.Since(info.ModTime()).Abs() < quietTime {
			return errYoung
		}
		return sql.Errorf(sql.BadCopyFileFormat, "file %q: %v", s.name, err)
	}
	f.heading, f.body, f.cut = heading, f.body+int64(end), f.framing.Under(heading).Cut
	return nil
}

var errYoung = errors.New("a new file has no header yet")

func cutShort(s span) error {
	return feed.Lost("file %q was cut short while it was being read", s.name)
}

// reread fills b with the messages from one offset up to a mark, which were read before as one block.
func reread(in connector.Input, from int64, mark feed.Mark, b *feed.Block) (err error) {
	size := mark.Offset - from
	f := &Feed{root: in.Files, framing: in.Framing, position: position{offset: from}, maxMessages: math.MaxInt}
	defer f.Close()
	s := span{mark.SplitName, unpackProgress(mark.Split)}
	if _, err := f.begin(s, s.end); err != nil {
		return err
	}
	if err := f.findBody(s); err != nil {
		return err
	}
	b.Mark, b.File, b.Heading, b.Buffer = mark, s.name, f.heading, make([]byte, size)
	if _, err := f.open.ReadAt(b.Buffer, s.end.Bytes-size); err != nil {
		return err
	}
	f.split(b, 0, true)
	return nil
}

// passDeleted deals with a file that is gone. A replay goes on without it, as
// it does without the deleted start of a topic.
func (f *Feed) passDeleted(b *feed.Block, s span, at fileProgress) (moved bool, err error) {
	unread := s.end.Bytes - at.Bytes
	if unread > 0 && f.until == nil {
		return false, feed.Lost("file %q was deleted before its last %d bytes were read", s.name, unread)
	}
	if f.plan = f.plan[1:]; unread <= 0 {
		return false, nil
	}
	f.advance(b, unread, s.name, s.end)
	f.warn("file %q has been deleted, so its rows are left out", s.name)
	return true, nil
}

// head returns the checksum of the start of the open file's first size bytes. It is zero only for no bytes.
func (f *Feed) head(size int64) (uint32, error) {
	if size == 0 {
		return 0, nil
	}
	start := make([]byte, min(size, headBytes))
	_, err := f.open.ReadAt(start, 0)
	return crc32.ChecksumIEEE(start) | 1, err
}

// readLines reads whole lines from byte from of a span, and returns the bytes that they take.
func (f *Feed) readLines(b *feed.Block, s span, from int64) (int64, error) {
	left := s.end.Bytes - from
	if left <= 0 {
		return 0, nil
	}
	b.Buffer = b.Buffer[:0]
	for size := min(f.lineBytes*f.maxMessages, feed.BlockBytes) + int(max(0, f.body-from)); ; size = min(2*size, maxLine) {
		read, n := len(b.Buffer), int(min(int64(size), left))
		b.Buffer = slices.Grow(b.Buffer, n-read)[:n]
		if _, err := f.open.ReadAt(b.Buffer[read:], from+int64(read)); err != nil {
			return 0, err
		}
		if used := f.split(b, int(min(max(0, f.body-from), int64(n))), int64(n) == left); used > 0 {
			f.lineBytes = min(used/max(1, len(b.Messages))+1, feed.BlockBytes)
			b.FileOffset, b.Heading = from-f.position.offset, f.heading
			return int64(used), nil
		}
		if size == maxLine {
			return 0, sql.Errorf(sql.ProgramLimitExceeded, "the line at byte %d of file %q is longer than %d MiB", from, s.name, maxLine>>20)
		}
	}
}

// split makes messages of the lines in b.Buffer that are not blank, until the block is full, and returns the bytes used.
func (f *Feed) split(b *feed.Block, at int, last bool) int {
	data, base := b.Buffer, f.position.offset
	for full := at + feed.BlockBytes; at < min(len(data), full) && len(b.Messages) < f.maxMessages; {
		var length int
		if f.cut == nil {
			length = bytes.IndexByte(data[at:], '\n')
		} else {
			length = f.cut(data[at:])
		}
		next := at + length + 1
		if length < 0 {
			if !last {
				break
			}
			length, next = len(data)-at, len(data)
		}
		if length > 0 && data[at+length-1] == '\r' {
			length--
		}
		if line := data[at : at+length]; length > 0 && (line[0] > ' ' || len(bytes.TrimSpace(line)) > 0) {
			b.Messages = append(b.Messages, feed.Message{Value: line, Offset: base + int64(at)})
		}
		at = next
	}
	return at
}
