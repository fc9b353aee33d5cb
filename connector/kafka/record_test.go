package kafka

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/connector/internal/feed"
)

// rewrite returns a batch after a change to it, with its length and checksum made right.
func rewrite(t testing.TB, data []byte, change func(*kmsg.RecordBatch)) []byte {
	var b kmsg.RecordBatch
	if err := b.ReadFrom(data); err != nil {
		t.Fatal(err)
	}
	change(&b)
	data = b.AppendTo(nil)
	binary.BigEndian.PutUint32(data[lengthAt:], uint32(len(data)-restAt))
	binary.BigEndian.PutUint32(data[checksumAt:], crc32.Checksum(data[checkedAt:], castagnoli))
	return data
}

func compress(t testing.TB, data []byte, codec string) []byte {
	compressor, err := kgo.DefaultCompressor(compressions[codec])
	if err != nil {
		t.Fatal(err)
	}
	return rewrite(t, data, func(b *kmsg.RecordBatch) {
		if compressor != nil {
			var used kgo.CompressionCodecType
			b.Records, used = compressor.Compress(new(bytes.Buffer), b.Records)
			b.Attributes |= int16(used)
		}
	})
}

// randomResponse has batches in every codec, of two producers whose transactions commit or abort.
func randomResponse(t *testing.T, r *rand.Rand) kmsg.FetchResponseTopicPartition {
	field := func() []byte {
		return [][]byte{nil, {}, bytes.Repeat([]byte{byte(r.IntN(256))}, r.IntN(1<<r.IntN(16)))}[min(r.IntN(6), 2)]
	}
	response := kmsg.NewFetchResponseTopicPartition()
	began, offset := map[int64]int64{}, int64(0)
	for range 60 {
		producer := r.Int64N(3)
		records := make([]kmsg.Record, 1+r.IntN(1<<r.IntN(8)))
		for i := range records {
			records[i] = kmsg.Record{Key: field(), Value: field(), TimestampDelta64: r.Int64N(2000) - 1000}
			for range r.IntN(3) {
				records[i].Headers = append(records[i].Headers, kmsg.Header{Key: fmt.Sprint(r.IntN(2)), Value: field()})
			}
		}
		attributes := int16(r.IntN(2)*appendTime) | int16(min(producer, 1)*transactional)
		data := compress(t, batchOf(offset, attributes, records...), []string{"none", "gzip", "snappy", "lz4", "zstd"}[r.IntN(5)])
		first, open := began[producer]
		switch {
		case open && r.IntN(2) == 0:
			commit := byte(r.IntN(2))
			if commit == 0 {
				response.AbortedTransactions = append(response.AbortedTransactions, kmsg.FetchResponseTopicPartitionAbortedTransaction{ProducerID: producer, FirstOffset: first})
			}
			data = marker(offset, commit)
			delete(began, producer)
		case !open && producer > 0:
			began[producer] = offset
		}
		data = rewrite(t, data, func(b *kmsg.RecordBatch) {
			b.ProducerID, b.FirstTimestamp, b.MaxTimestamp = producer, r.Int64(), r.Int64N(1<<41)
		})
		response.RecordBatches, offset = append(response.RecordBatches, data...), firstBatch(data).end+r.Int64N(2)
	}
	return response
}

func describeRecord(offset int64, value []byte, meta feed.Meta) string {
	digest := func(b []byte) string { return fmt.Sprint(b == nil, len(b), crc32.ChecksumIEEE(b)) }
	text := fmt.Sprint(offset, meta.Timestamp, digest(meta.Key), digest(value))
	for _, h := range meta.Headers {
		text += " " + h.Key + digest(h.Value)
	}
	return text
}

// byClient returns a response's committed records as franz-go reads them.
func byClient(response *kmsg.FetchResponseTopicPartition) (records []string, last Fingerprint, err error) {
	fetched, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{IsolationLevel: kgo.ReadCommitted()}, response, decompressor, nil)
	for _, r := range fetched.Records {
		meta := feed.Meta{Key: r.Key, Timestamp: r.Timestamp.UnixMicro()}
		for _, h := range r.Headers {
			meta.Headers = append(meta.Headers, feed.Header(h))
		}
		records, last = append(records, describeRecord(r.Offset, r.Value, meta)), fingerprint(r)
	}
	return records, last, fetched.Err
}

// byRun returns the same as a feed reads them. It looks at the blocks only after the last, as a slow decoder would.
func byRun(t *testing.T, response *kmsg.FetchResponseTopicPartition, limit int) (records []string, last Fingerprint, err error) {
	r, err := new(Feed).accept(&cursor{until: math.MaxInt64}, response)
	var blocks []*feed.Block
	for err == nil && !r.spent() {
		b := new(feed.Block)
		err, blocks = r.give(b, limit), append(blocks, b)
		unpackAhead([]run{r})
		begun := slices.DeleteFunc(slices.Clone(r.pieces), func(p piece) bool { return p.ahead == nil })
		if len(begun) > runtime.GOMAXPROCS(0) {
			t.Fatalf("%d pieces are unpacked ahead", len(begun))
		}
	}
	for _, b := range blocks {
		for i, m := range b.Messages {
			records = append(records, describeRecord(m.Offset, m.Value, b.Meta[i]))
		}
	}
	return records, r.history.Last, err
}

func TestRecordsAreReadAsTheClientReadsThem(t *testing.T) {
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 1))
		response := randomResponse(t, r)
		want, wantLast, err1 := byClient(&response)
		got, last, err2 := byRun(t, &response, 1+r.IntN(300))
		if err := cmp.Or(err1, err2); err != nil || len(want) == 0 || !slices.Equal(got, want) || last.Sum != wantLast.Sum || last.End != wantLast.End {
			t.Fatalf("seed %d: %d records that end with %v, and not %d with %v; the error is %v", seed, len(got), last, len(want), wantLast, err)
		}
	}
}

func TestCompressedPiecesAreUnpackedAhead(t *testing.T) {
	for codec, want := range map[string]bool{"none": false, "lz4": true} {
		batch := compress(t, batchOf(0, 0, kmsg.Record{Value: []byte("x")}), codec)
		runs := []run{{pieces: (&cursor{until: 1}).cut(&kmsg.FetchResponseTopicPartition{RecordBatches: batch})}}
		unpackAhead(runs)
		if got := runs[0].pieces[0].ahead != nil; got != want {
			t.Errorf("with codec %s, begun is %v", codec, got)
		}
	}
}

// FuzzRecords puts any bytes in a batch whose checksum is right. If the client reads its one record, a feed must read the same.
func FuzzRecords(f *testing.F) {
	whole := appendRecord(nil, kmsg.Record{TimestampDelta64: -5, Value: []byte("value"), Headers: []kmsg.Header{{Key: "h"}}})
	for end := range len(whole) + 1 {
		f.Add(whole[:end])
		f.Add(append(binary.AppendVarint(nil, int64(max(end-1, 0))), whole[1:]...))
	}
	f.Fuzz(func(t *testing.T, records []byte) {
		response := kmsg.NewFetchResponseTopicPartition()
		response.RecordBatches = rewrite(t, batchOf(0, 0, kmsg.Record{}), func(b *kmsg.RecordBatch) { b.Records = records })
		want, last, _ := byClient(&response)
		got, _, err := byRun(t, &response, 10)
		if last.End == 1 && (err != nil || !slices.Equal(got, want)) {
			t.Fatalf("got %v and the error %v, want %v", got, err, want)
		}
	})
}

// BenchmarkRecords moves the records of a response to blocks.
func BenchmarkRecords(b *testing.B) {
	for _, codec := range []string{"none", "lz4", "zstd"} {
		b.Run(codec, func(b *testing.B) {
			const batches, perBatch = 128, 64
			r, response := rand.New(rand.NewPCG(1, 1)), kmsg.NewFetchResponseTopicPartition()
			for i := range int64(batches) {
				records := make([]kmsg.Record, perBatch)
				for j := range records {
					records[j].Value = fmt.Appendf(nil, `{"id":%d,"extra":"%0200x"}`, r.Int64(), r.Int64())
				}
				response.RecordBatches = append(response.RecordBatches, compress(b, batchOf(i*perBatch, 0, records...), codec)...)
			}
			var block feed.Block
			b.ReportAllocs()
			for b.Loop() {
				run, err := new(Feed).accept(&cursor{until: math.MaxInt64}, &response)
				for ; err == nil && !run.spent(); block.Reset() {
					err = run.give(&block, 1024)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestOldMessagesAreReadAsTheClientReadsThem(t *testing.T) {
	sealed := func(message []byte) []byte {
		binary.BigEndian.PutUint32(message[lengthAt:], uint32(len(message)-restAt))
		binary.BigEndian.PutUint32(message[restAt:], crc32.ChecksumIEEE(message[versionAt:]))
		return message
	}
	// Compaction has left a gap in this set.
	set := slices.Concat(
		sealed((&kmsg.MessageV1{Offset: 0, Magic: 1, Timestamp: 1 << 41, Key: []byte{}, Value: make([]byte, 300)}).AppendTo(nil)),
		sealed((&kmsg.MessageV1{Offset: 2, Magic: 1, Timestamp: -1, Key: []byte("k")}).AppendTo(nil)),
	)
	compressor, err := kgo.DefaultCompressor(kgo.GzipCompression())
	if err != nil {
		t.Fatal(err)
	}
	packed, codec := compressor.Compress(new(bytes.Buffer), set)
	response := kmsg.NewFetchResponseTopicPartition()
	response.RecordBatches = slices.Concat(
		sealed((&kmsg.MessageV0{Offset: 4, Value: []byte("v")}).AppendTo(nil)),
		sealed((&kmsg.MessageV1{Offset: 7, Magic: 1, Attributes: int8(codec), Value: packed}).AppendTo(nil)),
	)
	want, _, err1 := byClient(&response)
	got, _, err2 := byRun(t, &response, 1)
	if err := cmp.Or(err1, err2); err != nil || len(want) != 3 || !slices.Equal(got, want) {
		t.Errorf("got %v, want %v; the error is %v", got, want, err)
	}
}
