package kafka

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// The attributes of a batch.
const (
	zstd          = 4
	transactional = transactionalBatch
)

// batchOf encodes a batch of records from the offset first, whose leader's epoch is 7.
func batchOf(first int64, attributes int16, records ...kmsg.Record) []byte {
	b := kmsg.RecordBatch{
		FirstOffset: first, PartitionLeaderEpoch: 7, Magic: 2, Attributes: attributes,
		LastOffsetDelta: int32(len(records) - 1), NumRecords: int32(len(records)),
	}
	for i, r := range records {
		r.OffsetDelta = int32(i)
		b.Records = appendRecord(b.Records, r)
	}
	b.Length = int32(len(b.AppendTo(nil)) - 12)
	b.CRC = int32(crc32.Checksum(b.AppendTo(nil)[21:], crc32.MakeTable(crc32.Castagnoli)))
	return b.AppendTo(nil)
}

// three encodes three records that fill over half a piece.
func three(first int64, attributes int16) []byte {
	r := kmsg.Record{Value: bytes.Repeat([]byte("x"), pieceBytes/5)}
	return batchOf(first, attributes, r, r, r)
}

func marker(offset int64, commit byte) []byte {
	return batchOf(offset, transactional|controlBatch, kmsg.Record{Key: []byte{0, 0, 0, commit}})
}

func oldMessage(offset int64) []byte {
	m := kmsg.MessageV1{Offset: offset, Magic: 1, Value: []byte("x")}
	m.MessageSize = int32(len(m.AppendTo(nil)) - 12)
	m.CRC = int32(crc32.ChecksumIEEE(m.AppendTo(nil)[16:]))
	return m.AppendTo(nil)
}

func with(batch []byte, at int, b ...byte) []byte {
	copy(batch[at:], b)
	return batch
}

func TestResponsesGiveTheirCommittedRecordsOnce(t *testing.T) {
	const none = math.MaxInt64
	for _, c := range []struct {
		name        string
		batches     [][]byte
		aborted     []int64
		from, until int64
		want        []int64
		end         int64
		damaged     bool
	}{
		{"several pieces", [][]byte{three(0, 0), three(3, 0), three(6, 0)}, nil, 0, none, []int64{0, 1, 2, 3, 4, 5, 6, 7, 8}, 9, false},
		{"a range within batches", [][]byte{three(0, 0), three(3, 0), three(6, 0), three(9, 0)}, nil, 2, 7, []int64{2, 3, 4, 5, 6}, 7, false},
		{"a gap", [][]byte{three(0, 0), three(3, 0), three(20, 0)}, nil, 0, 15, []int64{0, 1, 2, 3, 4, 5}, 15, false},
		{"a part of a batch", [][]byte{three(0, 0), three(3, 0)[:100]}, nil, 0, none, []int64{0, 1, 2}, 3, false},
		{"a part of a header", [][]byte{three(0, 0), three(3, 0)[:9]}, nil, 0, none, []int64{0, 1, 2}, 3, false},
		{"an old format", [][]byte{oldMessage(0), oldMessage(1), three(2, 0), oldMessage(5)}, nil, 0, none, []int64{0, 1, 2, 3, 4, 5}, 6, false},
		{"a producer that aborts, commits and aborts", [][]byte{
			three(0, transactional), three(3, transactional), marker(6, 0), three(7, transactional), three(10, transactional), marker(13, 1),
			three(14, transactional), marker(17, 0),
		}, []int64{0, 14}, 0, none, []int64{7, 8, 9, 10, 11, 12}, 18, false},
		{"an aborted transaction that is listed twice", [][]byte{
			three(0, transactional), marker(3, 0), three(4, transactional), marker(7, 1), three(8, transactional), marker(11, 0),
		}, []int64{0, 8, 0, 8}, 0, none, []int64{4, 5, 6}, 12, false},
		{"a wrong checksum", [][]byte{three(0, 0), with(three(3, 0), 100, 0), three(6, 0)}, nil, 0, none, []int64{0, 1, 2}, 3, true},
		{"an unknown version", [][]byte{three(0, 0), with(three(3, 0), 16, 9), three(6, 0)}, nil, 0, none, []int64{0, 1, 2}, 3, true},
		{"a last offset before the first", [][]byte{with(three(3, 0), 23, 0xff)}, nil, 3, none, nil, 3, true},
		{"a length below a header's", [][]byte{three(0, 0), with(three(3, 0), 8, binary.BigEndian.AppendUint32(nil, 5)...)}, nil, 0, none, []int64{0, 1, 2}, 3, true},
		{"bytes that do not decompress", [][]byte{three(0, 0), three(3, zstd), three(6, 0)}, nil, 0, none, []int64{0, 1, 2}, 3, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			response := kmsg.NewFetchResponseTopicPartition()
			response.RecordBatches = slices.Concat(c.batches...)
			for _, first := range c.aborted {
				response.AbortedTransactions = append(response.AbortedTransactions, kmsg.FetchResponseTopicPartitionAbortedTransaction{FirstOffset: first})
			}
			at := cursor{next: c.from, until: c.until, leader: leader{epoch: 7}}
			r, err := new(Feed).accept(&at, &response)
			var got []int64
			end := c.from
			for err == nil && !r.spent() {
				var b feed.Block
				if err = r.give(&b, 2); err != nil {
					break
				}
				for _, m := range b.Messages {
					if got = append(got, m.Offset); m.Offset < end || m.Offset >= b.Mark.Offset {
						t.Errorf("offset %d is in the block from %d to %d", m.Offset, end, b.Mark.Offset)
					}
				}
				end = b.Mark.Offset
			}
			if !slices.Equal(got, c.want) || end != c.end {
				t.Errorf("got %v up to %d, want %v up to %d", got, end, c.want, c.end)
			}
			if fault, ok := errors.AsType[*sql.Error](err); c.damaged != (ok && fault.Code == sql.DataCorrupted) {
				t.Errorf("the error is %v", err)
			}
			if !c.damaged && (err != nil || at.next != c.end) {
				t.Errorf("the next fetch is from %d, after the error %v", at.next, err)
			}
		})
	}
}

func TestCursorTakesTheEpochOfTheLastWholeBatch(t *testing.T) {
	c := cursor{until: math.MaxInt64, leader: leader{epoch: 8}}
	pieces := c.cut(&kmsg.FetchResponseTopicPartition{RecordBatches: slices.Concat(three(0, 0), three(3, 0), three(6, 0), with(three(9, 0), 15, 8)[:100])})
	if len(pieces) != 2 || c.next != 9 || c.history.Epoch() != 7 {
		t.Errorf("got %d pieces and the cursor %+v, want 2, and offset 9 in epoch 7", len(pieces), c)
	}
}

func TestManySmallRecordsEndAPiece(t *testing.T) {
	records := make([]kmsg.Record, pieceOffsets)
	c := cursor{until: math.MaxInt64}
	if pieces := c.cut(&kmsg.FetchResponseTopicPartition{RecordBatches: slices.Concat(batchOf(0, 0, records...), batchOf(pieceOffsets, 0, records...))}); len(pieces) != 2 {
		t.Errorf("got %d pieces, want 2", len(pieces))
	}
}

// compressed encodes a transaction's batch of one record, which fills a block once it is decompressed.
func compressed(t *testing.T, offset int64) []byte {
	return compress(t, batchOf(offset, transactional, kmsg.Record{Value: make([]byte, feed.BlockBytes)}), "zstd")
}

func TestCompressedBatchesAreUnpackedABlockAtATime(t *testing.T) {
	response := kmsg.NewFetchResponseTopicPartition()
	response.RecordBatches = slices.Concat(compressed(t, 0), compressed(t, 1), marker(2, 0), compressed(t, 3), compressed(t, 4), marker(5, 1),
		compressed(t, 6), compressed(t, 7), marker(8, 0), compressed(t, 9), marker(10, 1))
	response.AbortedTransactions = []kmsg.FetchResponseTopicPartitionAbortedTransaction{{FirstOffset: 0}, {FirstOffset: 6}}
	r, err := new(Feed).accept(&cursor{until: math.MaxInt64}, &response)
	var got []int64
	for err == nil && !r.spent() {
		var b feed.Block
		err = r.give(&b, 100)
		if len(b.Messages) > 1 || r.open != nil {
			t.Errorf("more than one record was unpacked at once, up to offset %d", b.Mark.Offset)
		}
		for _, m := range b.Messages {
			got = append(got, m.Offset)
		}
	}
	if err != nil || !slices.Equal(got, []int64{3, 4, 9}) || r.mark.Offset != 11 {
		t.Errorf("got %v up to %d, and the error %v", got, r.mark.Offset, err)
	}
}

func TestSkippedRecordsTakeNoMemoryInABlock(t *testing.T) {
	const size = 1000
	records := slices.Repeat([]kmsg.Record{{Value: make([]byte, size)}}, 100)
	response := kmsg.NewFetchResponseTopicPartition()
	response.RecordBatches = compress(t, batchOf(0, 0, records...), "zstd")
	r, err := new(Feed).accept(&cursor{next: 50, until: 51}, &response)
	if err != nil {
		t.Fatal(err)
	}
	var b feed.Block
	if err := r.give(&b, 100); err != nil || len(b.Messages) != 1 || cap(b.Buffer) > 4*size {
		t.Errorf("%d messages take %d bytes, and the error is %v", len(b.Messages), cap(b.Buffer), err)
	}
}

func TestLargeBatchesAreNotUnpackedAheadOnEveryCore(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for size, want := range map[int]int{1: 4, maxKeptBuffer / pieceOffsets: 0} {
		records := slices.Repeat([]kmsg.Record{{Value: make([]byte, size)}}, pieceOffsets)
		response := kmsg.NewFetchResponseTopicPartition()
		for i := range int64(6) {
			response.RecordBatches = append(response.RecordBatches, compress(t, batchOf(i*pieceOffsets, 0, records...), "zstd")...)
		}
		r, err := new(Feed).accept(&cursor{until: math.MaxInt64}, &response)
		if err := cmp.Or(err, r.give(new(feed.Block), 1)); err != nil {
			t.Fatal(err)
		}
		unpackAhead([]run{r})
		begun := slices.DeleteFunc(r.pieces, func(p piece) bool { return p.ahead == nil })
		if len(begun) != want {
			t.Errorf("with records of %d bytes, %d pieces are unpacked ahead, want %d", size, len(begun), want)
		}
	}
}
