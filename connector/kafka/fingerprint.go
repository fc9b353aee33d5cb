package kafka

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// probeBytes is how much of each partition is fetched to see one record. The first gets a whole batch in any case.
const probeBytes = 64 << 10

var decompressor = kgo.DefaultDecompressor()

func fingerprint(r *kgo.Record) Fingerprint {
	return fingerprintOf(r.Offset, r.Timestamp.UnixMilli(), r.Key, r.Value)
}

// fingerprintOf identifies a record by what compaction and recompression leave as it is. Its timestamp is at, in milliseconds.
func fingerprintOf(offset, at int64, key, value []byte) Fingerprint {
	sum := crc32.ChecksumIEEE(binary.BigEndian.AppendUint64(nil, uint64(at)))
	sum = crc32.Update(sum, crc32.IEEETable, key)
	sum = crc32.Update(sum, crc32.IEEETable, value)
	return Fingerprint{End: offset + 1, Sum: sum, Newest: max(at, 0)}
}

// A comparison says how a log's record compares with a fingerprint.
type comparison int

const (
	unknown comparison = iota // Retention or compaction has removed it, or it was not looked for.
	same
	different
)

// probed returns the offset of the record that a check looks at, and whether there is one in the log.
func (c *check) probed() (offset int64, ok bool) {
	offset = c.history.Last.End - 1
	if offset < 0 && c.learn && !c.diverged() && c.written >= c.offset && c.history.Diverged == nil {
		offset = c.offset - 1
	}
	return offset, offset >= c.first && offset < min(c.shared, c.written)
}

// compareRecords fetches the last record of each check's history.
func (v validation) compareRecords(ctx context.Context) {
	open := v.where(func(c *check) bool {
		_, ok := c.probed()
		return ok
	})
	for len(open) > 0 {
		cursors := make([]*cursor, len(open))
		for i, c := range open {
			cursors[i] = &cursor{partition: c.partition, leader: v.layout.leaders[c.partition]}
			cursors[i].next, _ = c.probed()
		}
		request := v.fetchRequest(v.layout, cursors, fetchWait, probeBytes)
		request.IsolationLevel = 0
		answers, err := v.fetch(ctx, cursors[0].leader, request)
		first := open[0]
		open = slices.DeleteFunc(open, func(c *check) bool {
			p := answers[c.partition]
			switch {
			case err != nil:
				c.err = err
			case p == nil, p.ErrorCode == kerr.OffsetOutOfRange.Code:
			case p.ErrorCode != 0:
				c.err = v.partitionError(c.partition, p.ErrorCode)
			default:
				return c.compare(p, v.layout.leaders[c.partition]) || c == first
			}
			return true
		})
	}
}

// compare looks for the check's record in a response, and reports whether that held a whole batch.
func (c *check) compare(p *kmsg.FetchResponseTopicPartition, from leader) bool {
	first := firstBatch(p.RecordBatches).data
	if first == nil {
		return false
	}
	offset, _ := c.probed()
	batch := &kmsg.FetchResponseTopicPartition{RecordBatches: first}
	fetched, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: offset, KeepControlRecords: true}, batch, decompressor, nil)
	if len(fetched.Records) == 0 || fetched.Records[0].Offset != offset {
		return true
	}
	record := fetched.Records[0]
	switch {
	case c.history.Last.End == 0:
		c.history.Last = fingerprint(record)
		if len(c.history.Epochs) == 0 && record.LeaderEpoch <= from.epoch {
			c.history.Extend(record.LeaderEpoch, offset)
		}
	case c.history.Last.Sum == fingerprint(record).Sum:
		c.found = same
	default:
		c.found = different
	}
	return true
}
