package core

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/storage"
)

// A trip is a courier's work over one connection.
type trip struct {
	*courier
	writer  *connector.Writer
	written changelog.Epoch
	// deadline is when what has been written must be committed. It is zero if there is nothing.
	deadline time.Time
	// checkAt is when to look whether the sink has been taken over, if nothing has been committed meanwhile.
	checkAt time.Time
	// held is the error of a failing row, behind which the sink waits.
	held error
}

// rest commits if that is due, and otherwise waits for something to do. A nil channel says that there may be more already.
func (t *trip) rest(ctx context.Context, advanced <-chan struct{}) error {
	if t.deadline.IsZero() || !time.Now().Before(t.deadline) {
		if err := t.commit(ctx); err != nil {
			return err
		}
	}
	if t.deadline.IsZero() && !time.Now().Before(t.checkAt) {
		if err := t.writer.Check(ctx); err != nil {
			return err
		}
		t.checkAt = time.Now().Add(checkEvery)
	}
	if advanced == nil && len(t.hurried) == 0 {
		return ctx.Err()
	}
	select {
	case <-advanced:
	case <-time.After(time.Until(cmp.Or(t.deadline, t.checkAt))):
	case <-t.hurried:
		return t.commit(ctx)
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (t *trip) commit(ctx context.Context) error {
	if err := t.writer.Commit(ctx, t.written); err != nil {
		return err
	}
	t.setState(t.writer.State(), false)
	if !t.deadline.IsZero() {
		t.deadline, t.checkAt = time.Time{}, time.Now().Add(checkEvery)
		t.core.wake() // to trim the log
	}
	t.report(t.held)
	return nil
}

var errBufferFull = errors.New("enough of the log has been read")

// write passes the writer the epochs through the given one.
func (t *trip) write(ctx context.Context, through changelog.Epoch) error {
	if t.written < t.began {
		if err := t.writeFromLog(ctx, t.began); err != nil {
			return err
		}
	}
	for t.written < through {
		var epochs []changelog.Epoch
		batches, size := map[changelog.Epoch][]*changelog.Batch{}, 0
		err := t.log.Read(t.written, through, func(epoch changelog.Epoch, b *changelog.Batch) error {
			if batches[epoch] == nil {
				epochs = append(epochs, epoch)
			}
			if batches[epoch], size = append(batches[epoch], b), size+b.Size(); size > epochBuffer {
				return errBufferFull
			}
			return nil
		})
		if err = t.writeBuffer(ctx, epochs, batches, through, err); err != nil {
			return err
		}
	}
	return nil
}

// writeBuffer writes what one read of the log gave. If that was cut short, its last epoch is incomplete.
func (t *trip) writeBuffer(ctx context.Context, epochs []changelog.Epoch, batches map[changelog.Epoch][]*changelog.Batch, through changelog.Epoch, read error) error {
	short := errors.Is(read, errBufferFull)
	if read != nil && !short {
		return read
	}
	for i, epoch := range epochs {
		if short && i == len(epochs)-1 {
			return t.writeFromLog(ctx, epoch)
		}
		err := t.writeEpoch(ctx, epoch, func(yield func(*changelog.Batch) error) (err error) {
			for b := batches[epoch]; len(b) > 0 && err == nil; b = b[1:] {
				err = yield(b[0])
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	t.written = through
	return nil
}

// writeFromLog writes all that is unwritten through an epoch as that one epoch.
func (t *trip) writeFromLog(ctx context.Context, epoch changelog.Epoch) error {
	return t.writeEpoch(ctx, epoch, scanLog(t.log, t.written, epoch))
}

func scanLog(log *storage.Log, after, through changelog.Epoch) connector.Scan {
	return func(yield func(*changelog.Batch) error) error {
		return log.Read(after, through, func(_ changelog.Epoch, b *changelog.Batch) error { return yield(b) })
	}
}

func (t *trip) writeEpoch(ctx context.Context, epoch changelog.Epoch, scan connector.Scan) error {
	if err := t.writer.Write(ctx, epoch, scan); err != nil {
		return err
	}
	// A RESYNC or DROP stops the courier before it empties the log, so what was read is whole unless ctx has ended.
	if t.written = epoch; ctx.Err() != nil {
		return ctx.Err()
	}
	if t.deadline.IsZero() {
		t.deadline = time.Now().Add(t.writer.Linger())
	} else if !time.Now().Before(t.deadline) {
		return t.commit(ctx)
	}
	return nil
}
