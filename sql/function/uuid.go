package function

import "encoding/binary"

func init() {
	register("UUIDs",
		def("uuid_extract_version(uuid) int2", infallible(try1(uuidVersion))),
		def("uuid_extract_timestamp(uuid) timestamptz", infallible(try1(uuidTimestamp))),
	)
}

// uuidVersion gives NULL unless the variant is that of RFC 4122.
func uuidVersion(id []byte) (int64, error) {
	if id[8]&0xc0 != 0x80 {
		return 0, errNull
	}
	return int64(id[6] >> 4), nil
}

// uuidTimestamp reads the time of version 1, which counts tenths of a microsecond from 1582-10-15.
func uuidTimestamp(id []byte) (int64, error) {
	const microsBefore1970 = 12_219_292_800_000_000
	if version, _ := uuidVersion(id); version != 1 {
		return 0, errNull
	}
	low, middle, high := binary.BigEndian.Uint32(id), binary.BigEndian.Uint16(id[4:]), binary.BigEndian.Uint16(id[6:])&0xfff
	return (int64(high)<<48|int64(middle)<<32|int64(low))/10 - microsBefore1970, nil
}
