package source

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/weirdb/weir/connector/file/internal/store"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// replayPatience is how long a replay tries again after a fault that may pass.
const replayPatience = 30 * time.Second

// A replay reads the files of a position, each in one piece from where an earlier position has it, in the order in which they were begun.
type replay struct {
	status
	config Config
	limit  int
	until  feed.Position
	finder finder
	// from has the progress of the files that had been begun where the replay starts.
	from map[int32]progress

	// files has those that are left. The first is open, unless open is nil, and has been read up to at.
	files []storedFile
	open  *opened
	at    progress
	// offset is that after the last block, and owed the bytes of the files that are left.
	offset, owed int64
	// started and ended say that the first and the last block have been given.
	started, ended bool
}

func newReplay(c Config, want feed.Range) *replay {
	r := &replay{config: c, limit: want.Messages, until: *want.Until}
	r.finder.config = &r.config
	var s summary
	s, r.files = unpackPosition(r.until)
	r.skipTo(want.From)
	for _, f := range r.files {
		r.owed += max(1, f.split.Offset)
	}
	if s.forgotten > 0 {
		r.warn("%s, so the rows are left out", s.describeForgotten())
	}
	r.setEnd(r.offset + r.owed)
	return r
}

// skipTo leaves out what had been read at a position.
func (r *replay) skipTo(from feed.Position) {
	r.offset, r.from = from.Offset(0), map[int32]progress{}
	_, begun := unpackPosition(from)
	for _, f := range begun {
		r.from[f.number] = unpackProgress(f.split)
	}
	r.files = slices.DeleteFunc(r.files, func(f storedFile) bool {
		p, known := r.from[f.number]
		return known && p.offset == f.split.Offset
	})
}

// Next implements feed.Feed.
func (r *replay) Next(ctx context.Context, b *feed.Block) error {
	switch {
	case !r.started:
		r.started = true
		b.Files, b.Mark.Offset = &feed.FileNews{}, r.offset
	case len(r.files) > 0:
		if err := r.readPatiently(ctx, b); err != nil {
			return err
		}
	case !r.ended:
		// The position's offset also counts the files that it has forgotten.
		r.ended = true
		b.Files, b.Mark.Offset = &feed.FileNews{}, max(r.offset, r.until.Offset(0))
		if split, found := r.until.Splits.Get(summarySplit); found {
			b.Mark.SplitName, b.Mark.Split = summarySplit, split
		}
	default:
		return io.EOF
	}
	r.offset = b.Mark.Offset
	// The file that is being read holds the watermark back by itself.
	b.Files.Unbegun = len(r.files) > 1 || len(r.files) == 1 && r.open == nil
	b.Files.Waiting = b.Files.Unbegun
	left := r.owed
	if r.open != nil {
		left += max(1, min(r.open.bytesLeft(), r.open.until-r.at.offset)) - max(1, r.files[0].split.Offset)
	}
	r.setEnd(r.offset + left)
	return nil
}

// readPatiently fills a block from the first file, and tries again after a fault that may pass.
func (r *replay) readPatiently(ctx context.Context, b *feed.Block) error {
	for began := time.Now(); ; {
		filled, err := r.read(ctx, b)
		r.update(func(s *feed.State) { s.Trouble = err })
		if filled {
			return nil
		}
		r.closeFile()
		if _, final := errors.AsType[*sql.Error](err); final || isDenied(err) || err != nil && time.Since(began) > replayPatience {
			return err
		}
		select {
		case <-time.After(quietTime):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// read fills a block, unless it fails or the file must rest.
func (r *replay) read(ctx context.Context, b *feed.Block) (filled bool, err error) {
	f := r.files[0]
	want := unpackProgress(f.split)
	if r.at.offset == 0 {
		r.at = r.from[f.number]
	}
	if r.open == nil && want.offset > 0 {
		if r.open, err = r.openAt(ctx, want); err != nil {
			return false, err
		}
		if r.open == nil {
			r.warn("file %q has been deleted, so its rows are left out", want.info.Name)
		}
	}
	if r.open == nil {
		b.Files, b.Mark = &feed.FileNews{Gone: []int32{f.number}}, feed.Mark{Offset: r.offset, SplitName: feed.FileSplit(f.number), Split: f.split}
		r.nextFile()
		return true, nil
	}
	if err := r.open.next(ctx, b, f.number, r.offset, r.limit); err != nil {
		r.finder.distrust()
		return false, err
	}
	r.at, b.Files.File.Sealed = r.open.at, true
	switch {
	case r.open.young:
		r.closeFile()
		if b.Mark.Offset == r.offset {
			b.Reset()
			return false, nil
		}
	case r.at.stage != begun:
		if r.open.rest != "" {
			r.warn("%s", r.open.rest)
		}
		r.nextFile()
	}
	return true, nil
}

// openAt opens the file of a progress where its reading goes on, to read up to that progress. It returns nil if the file is gone.
func (r *replay) openAt(ctx context.Context, want progress) (*opened, error) {
	r.expect(ctx)
	until := bound{offset: want.offset}
	if want.stage == listed {
		until = bound{size: want.info.Size}
	}
	o, err := r.finder.open(ctx, want, until)
	if o == nil || r.at.offset == 0 {
		return o, err
	}
	holds, err := o.resume(r.at, true)
	if err == nil && !holds {
		err = replacedError(want.info.Name, r.at.offset)
	}
	if err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

func (r *replay) expect(ctx context.Context) {
	var next []store.Info
	for _, f := range r.files[:min(len(r.files), expectFiles)] {
		next = append(next, unpackProgress(f.split).info)
	}
	r.config.Store.Expect(ctx, next)
}

func (r *replay) nextFile() {
	r.closeFile()
	r.owed -= max(1, r.files[0].split.Offset)
	r.files, r.at = r.files[1:], progress{}
}

func (r *replay) closeFile() {
	if r.open != nil {
		r.open.Close()
		r.open = nil
	}
}

// End implements feed.Feed.
func (r *replay) End(context.Context) (feed.Position, error) { return r.until.Clone(), nil }

// Hold implements feed.Feed. There is no other partition to wait for.
func (*replay) Hold([]int32) {}

// Close implements feed.Feed.
func (r *replay) Close() {
	r.closeFile()
	r.config.Store.Close()
}
