package connector

import (
	"context"
	"encoding/binary"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/storage"
)

const (
	// retractionBytes is what pairing takes for each retracted row, beside two copies of the row.
	retractionBytes = 150
	// pieceBytes is how much of a share gathers in memory before it goes to the scratch table.
	pieceBytes = 8 << 10
)

// eachChange emits an epoch's net changes. If there are too many rows to pair with their
// retractions in memory, it divides them by key into shares. Their number is chosen
// here if it is zero. The order of the changes depends only on it and on the scan's.
func (w *Writer) eachChange(ctx context.Context, epoch changelog.Epoch, scan Scan, shares *int, emit func(encode.Change) error) (err error) {
	scan = w.mindingTimeout(ctx, scan)
	if *shares == 0 {
		if *shares, err = w.countShares(scan); err != nil {
			return err
		}
	}
	if *shares == 1 {
		return w.spec.Changes(epoch, scan, emit)
	}
	scratch := w.options.Scratch()
	defer scratch.Close()
	d := division{table: scratch.Map(0, 0), shares: make([]share, *shares)}
	err = scan(func(b *changelog.Batch) error { return d.add(b, w.spec.Key()) })
	for i := 0; i < *shares && err == nil; i++ {
		err = w.spec.Changes(epoch, w.mindingTimeout(ctx, d.scan(i)), emit)
	}
	return err
}

func (w *Writer) countShares(scan Scan) (int, error) {
	if w.spec.Plain {
		return 1, nil
	}
	size := 0
	err := scan(func(b *changelog.Batch) error {
		if b.Retracts() {
			size += 2*b.Size() + retractionBytes*b.Len()
		}
		return nil
	})
	return size/w.options.MaxBytes + 1, err
}

// A division holds rows by share, each share's in the order of their adding. All rows of a key are in one share.
type division struct {
	// table holds the shares' pieces. A piece has rows, each after its weight and length.
	table  *storage.Map
	shares []share
	like   *changelog.Batch
}

type share struct {
	pieces int
	// last is the piece that is not in the table yet.
	last []byte
}

func pieceKey(share, piece int) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(nil, uint32(share)), uint64(piece))
}

func (d *division) add(b *changelog.Batch, columns []int) error {
	if d.like == nil {
		d.like = b.Empty(0)
	}
	var key, row []byte
	for i, weight := range b.Weights {
		key, row = changelog.AppendKey(key[:0], b, columns, i), changelog.AppendRow(row[:0], b.Columns, i)
		number := int(changelog.Hash(key) % uint64(len(d.shares)))
		s := &d.shares[number]
		s.last = append(binary.AppendUvarint(binary.AppendVarint(s.last, weight), uint64(len(row))), row...)
		if len(s.last) < pieceBytes {
			continue
		}
		if err := d.table.Put(pieceKey(number, s.pieces), s.last); err != nil {
			return err
		}
		s.pieces, s.last = s.pieces+1, nil
	}
	return nil
}

func (d *division) scan(number int) Scan {
	return func(yield func(*changelog.Batch) error) error {
		s := d.shares[number]
		for i := range s.pieces {
			piece, _, err := d.table.Get(pieceKey(number, i))
			if err == nil {
				err = yield(d.decode(piece))
			}
			if err != nil {
				return err
			}
		}
		if len(s.last) == 0 {
			return nil
		}
		return yield(d.decode(s.last))
	}
}

func (d *division) decode(piece []byte) *changelog.Batch {
	d.like.Reset()
	for len(piece) > 0 {
		weight, n := binary.Varint(piece)
		length, m := binary.Uvarint(piece[n:])
		piece = piece[n+m:]
		d.like.AppendEncoded(piece[:length], weight)
		piece = piece[length:]
	}
	return d.like
}
