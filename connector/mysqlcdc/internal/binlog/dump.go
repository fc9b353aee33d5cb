package binlog

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/google/uuid"
	"github.com/klauspost/compress/zstd"

	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/session"
	"github.com/weirdb/weir/sql"
)

// These are offsets in an event's header.
const (
	typeOffset = 4
	sizeOffset = 9
)

func typeOf(event []byte) replication.EventType { return replication.EventType(event[typeOffset]) }

// A dump is the events that a server sends, as they would be with no checksums and no compression.
//
// The library's BinlogSyncer is not used. It bounds its queue by events and not by bytes, and unpacks a compressed
// transaction all at once. When it is closed it kills its connection by number, which after a restart is another client's.
type dump struct {
	conn      *session.Conn
	checksums bool
	// unpacking says that the next events come from the unpacker, which has a compressed transaction.
	unpacking bool
	unpacker  *zstd.Decoder
}

// heartbeatNanoseconds is how often a server that has nothing to send says so.
const heartbeatNanoseconds = 1e9

// start asks for all transactions but some.
func (d *dump) start(ctx context.Context, serverID uint32, except gtid.Set) error {
	// A server ends the older of two dumps with one UUID, and compares their server IDs only if they have none.
	err := d.conn.Exec(ctx, fmt.Sprintf(`SET @source_binlog_checksum = 'NONE', @source_heartbeat_period = %d, @replica_uuid = '%s'`,
		int64(heartbeatNanoseconds), uuid.NewString()))
	if err != nil {
		return err
	}
	const noFlags, noFileName, firstOffset = 0, 0, 4
	set := except.Encode()
	command := []byte{mysql.COM_BINLOG_DUMP_GTID}
	command = binary.LittleEndian.AppendUint16(command, noFlags)
	command = binary.LittleEndian.AppendUint32(command, serverID)
	command = binary.LittleEndian.AppendUint32(command, noFileName)
	command = binary.LittleEndian.AppendUint64(command, firstOffset)
	command = binary.LittleEndian.AppendUint32(command, uint32(len(set)))
	if err := d.conn.Send(ctx, append(command, set...)); err != nil {
		return err
	}
	// The answer is a refusal, or the name of the first file.
	_, err = d.conn.Receive(ctx)
	return err
}

// next returns an event, which the caller keeps.
func (d *dump) next(ctx context.Context) ([]byte, error) {
	for {
		if d.unpacking {
			event, err := readEvent(d.unpacker)
			if err != io.EOF {
				return event, err
			}
			d.unpacking = false
		}
		event, err := d.receive(ctx)
		if err != nil || typeOf(event) != replication.TRANSACTION_PAYLOAD_EVENT {
			return event, err
		}
		if err := d.unpack(event[replication.EventHeaderSize:]); err != nil {
			return nil, err
		}
	}
}

func (d *dump) receive(ctx context.Context) ([]byte, error) {
	event, err := d.conn.Receive(ctx)
	if err != nil {
		return nil, err
	}
	if len(event) < replication.EventHeaderSize {
		return nil, corrupt("an event has no header")
	}
	end := len(event) - replication.BinlogChecksumLength
	switch typeOf(event) {
	case replication.FORMAT_DESCRIPTION_EVENT:
		// It begins each file, and names the file's kind of checksum just before its own.
		d.checksums = event[end-1] == byte(replication.BINLOG_CHECKSUM_ALG_CRC32)
		event[end-1] = byte(replication.BINLOG_CHECKSUM_ALG_OFF)
		return event, nil
	case replication.ROTATE_EVENT, replication.HEARTBEAT_EVENT, replication.HEARTBEAT_LOG_EVENT_V2:
		// The server makes these up between files too, and only their type is read.
		return event, nil
	}
	if !d.checksums {
		return event, nil
	}
	if crc32.ChecksumIEEE(event[:end]) != binary.LittleEndian.Uint32(event[end:]) {
		return nil, corrupt("an event does not match its checksum")
	}
	binary.LittleEndian.PutUint32(event[sizeOffset:], uint32(end))
	return event[:end], nil
}

// unpack begins to read a compressed transaction. Its header is a list of fields, each with a type and a length.
func (d *dump) unpack(payload []byte) (err error) {
	for {
		field, _, n := mysql.LengthEncodedInt(payload)
		payload = payload[n:]
		if field == replication.OTW_PAYLOAD_HEADER_END_MARK {
			break
		}
		value, _, n, err := mysql.LengthEncodedString(payload)
		if err != nil {
			return corrupt(err)
		}
		payload = payload[n:]
		if field == replication.OTW_PAYLOAD_COMPRESSION_TYPE_FIELD && !bytes.Equal(value, []byte{replication.ZSTD}) {
			return sql.Errorf(sql.FeatureNotSupported, "a transaction in MySQL's binary log is compressed, and not with zstd")
		}
	}
	if d.unpacker == nil {
		// With no concurrency, the decoder has no goroutine and needs no Close.
		d.unpacker, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return corrupt(err)
		}
	}
	if err := d.unpacker.Reset(bytes.NewReader(payload)); err != nil {
		return corrupt(err)
	}
	d.unpacking = true
	return nil
}

// readEvent returns the next of some events that lie end to end, or io.EOF.
func readEvent(r io.Reader) ([]byte, error) {
	var header [replication.EventHeaderSize]byte
	_, err := io.ReadFull(r, header[:])
	if err == io.EOF {
		return nil, io.EOF
	}
	if err != nil {
		return nil, corrupt(err)
	}
	event := make([]byte, max(int(binary.LittleEndian.Uint32(header[sizeOffset:])), len(header)))
	copy(event, header[:])
	if _, err := io.ReadFull(r, event[len(header):]); err != nil {
		return nil, corrupt(err)
	}
	return event, nil
}

func corrupt(cause any) *sql.Error {
	return sql.Errorf(sql.DataCorrupted, "MySQL's binary log cannot be read: %v", cause)
}
