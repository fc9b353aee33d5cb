package kafka

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// checkLZ4 holds the compressor to the client's decompressor, and to the rules for a block's end, which only some decompressors enforce.
func checkLZ4(t *testing.T, plain []byte) {
	frame, codec := lz4Compressor{}.Compress(new(bytes.Buffer), plain)
	if got, err := decompressor.Decompress(frame, codec); err != nil || !bytes.Equal(got, plain) {
		t.Fatalf("%d bytes come back as %d, with the error %v", len(plain), len(got), err)
	}
	block := plain[:min(len(plain), lz4BlockBytes)]
	rest, at := appendLZ4Block(nil, block), 0
	length := func(half byte) int {
		n := int(half)
		for more := half == lz4LongLength; more; rest = rest[1:] {
			n, more = n+int(rest[0]), rest[0] == 255
		}
		return n
	}
	for {
		token := rest[0]
		rest = rest[1:]
		literals := length(token >> 4)
		rest, at = rest[literals:], at+literals
		if len(rest) == 0 {
			return
		}
		distance, start := int(binary.LittleEndian.Uint16(rest)), at
		rest = rest[2:]
		at += lz4LeastMatch + length(token&15)
		if distance == 0 || start > len(block)-lz4LastStart || at > len(block)-lz4LastLiterals {
			t.Fatalf("a block of %d bytes has a match from %d to %d, at the distance %d", len(block), start, at, distance)
		}
	}
}

func TestLZ4ComesBackWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for size := range 600 {
		checkLZ4(t, make([]byte, size))
	}
	for range 200 {
		var plain []byte
		for size := r.IntN(1 << r.IntN(19)); len(plain) < size; {
			for range r.IntN(1 << r.IntN(10)) {
				plain = append(plain, byte(r.Uint32()))
			}
			from := r.IntN(len(plain) + 1)
			plain = append(plain, plain[from:min(len(plain), from+r.IntN(1<<r.IntN(10)))]...)
		}
		checkLZ4(t, plain)
	}
	noise := make([]byte, 2*lz4BlockBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // It cannot fail.
	checkLZ4(t, noise)
}

func FuzzLZ4(f *testing.F) {
	f.Add([]byte("abcdefgh, abcdefgh, abcdefgh, abcdefgh"))
	f.Fuzz(checkLZ4)
}

// sampleRecords returns a megabyte of records with numbers, a time and random letters.
func sampleRecords() (records []byte) {
	r := rand.New(rand.NewPCG(1, 1))
	for i := int64(0); len(records) < 1<<20; i++ {
		letters := make([]byte, 10+r.IntN(80))
		for j := range letters {
			letters[j] = byte('a' + r.IntN(26))
		}
		value := fmt.Appendf(nil, `{"item":%d,"customer":%d,"price":%d,"placed_at":"2025-01-01T00:00:%02d.%03d","note":"%s"}`,
			100000+r.IntN(100), 20000+r.IntN(100), r.IntN(1<<r.IntN(27)), i/1000, i%1000, letters)
		records = appendRecord(records, 0, i, nil, value, noHeaders)
	}
	return records
}

func clientLZ4(t testing.TB) kgo.Compressor {
	compressor, err := kgo.DefaultCompressor(kgo.Lz4Compression())
	if err != nil {
		t.Fatal(err)
	}
	return compressor
}

func TestLZ4IsAboutAsSmallAsTheClients(t *testing.T) {
	records := sampleRecords()
	got, _ := lz4Compressor{}.Compress(new(bytes.Buffer), records)
	clients, _ := clientLZ4(t).Compress(new(bytes.Buffer), records)
	if len(got) > len(clients)*11/10 {
		t.Errorf("%d bytes take %d, and with the client's compressor %d", len(records), len(got), len(clients))
	}
}

func BenchmarkLZ4(b *testing.B) {
	records := sampleRecords()
	for name, compressor := range map[string]kgo.Compressor{"own": lz4Compressor{}, "client": clientLZ4(b)} {
		b.Run(name, func(b *testing.B) {
			var buffer bytes.Buffer
			var frame []byte
			for b.Loop() {
				buffer.Reset()
				frame, _ = compressor.Compress(&buffer, records)
			}
			b.ReportMetric(float64(len(frame))/float64(len(records)), "size")
		})
	}
}
