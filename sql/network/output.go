package network

import (
	"encoding/binary"
	"net/netip"
	"strconv"

	"github.com/weirdb/weir/sql"
)

// AppendBinary appends the wire protocol's form of an Inet or CIDR.
func (n Inet) AppendBinary(dst []byte, k sql.Kind) []byte {
	isCIDR := byte(sql.BoolValue(k == sql.CIDR).Word)
	return appendOctets(append(dst, n.wireFamily(), byte(n.Bits()), isCIDR, byte(n.Addr().BitLen()/8)), n.Addr())
}

// AppendText is the output function of Inet and CIDR. An Inet leaves out a mask that covers the whole address.
func (n Inet) AppendText(dst []byte, k sql.Kind) []byte {
	if k == sql.Inet && n.IsSingleIP() {
		return n.AppendHost(dst)
	}
	return n.appendMask(n.AppendHost(dst))
}

func (n Inet) appendMask(dst []byte) []byte {
	return strconv.AppendInt(append(dst, '/'), int64(n.Bits()), 10)
}

// AppendHost appends the address alone.
func (n Inet) AppendHost(dst []byte) []byte {
	if x := n.number(); n.Family() == 6 && x.high == 0 && x.low>>32 == 0 && x.low>>16 != 0 {
		// This is the old way to hold an IPv4 address in IPv6.
		octets := n.Addr().As16()
		return netip.AddrFrom4([4]byte(octets[12:])).AppendTo(append(dst, "::"...))
	}
	return n.Addr().AppendTo(dst)
}

// AppendAbbreviated appends a network without the part of its address that the mask does not reach.
func (n Inet) AppendAbbreviated(dst []byte) []byte {
	octets := n.Addr().AsSlice()
	switch {
	case n.Family() == 4:
		dst = appendDotted(dst, octets[:max((n.Bits()+7)/8, 1)])
	case n.Bits() == 0:
		dst = append(dst, "::"...)
	default:
		dst = appendGroups(dst, octets, n.Bits())
	}
	return n.appendMask(dst)
}

func appendDotted(dst, octets []byte) []byte {
	for i, octet := range octets {
		if i > 0 {
			dst = append(dst, '.')
		}
		dst = strconv.AppendInt(dst, int64(octet), 10)
	}
	return dst
}

// appendGroups appends those groups of an IPv6 address that a mask reaches, and at least two.
func appendGroups(dst, octets []byte, maskBits int) []byte {
	const firstOfIPv4 = 6
	groups := make([]uint16, max((maskBits+15)/16, 2))
	for i := range groups {
		groups[i] = binary.BigEndian.Uint16(octets[2*i:])
	}
	from, count := elidedZeros(groups)
	holdsIPv4 := from == 0 && count < len(groups) &&
		(count == 6 || count == 5 && groups[5] == 0xffff || count == 7 && octets[14] != 0 && octets[15] != 1)
	start := len(dst)
	for i, group := range groups {
		switch {
		case i >= from && i < from+count:
			if i == from {
				dst = append(dst, ':')
			}
			if i == len(groups)-1 {
				dst = append(dst, ':')
			}
		case holdsIPv4 && i == firstOfIPv4:
			dst = appendDotted(append(dst, ':'), octets[12:14])
		case holdsIPv4 && i > firstOfIPv4:
			dst = appendDotted(append(dst, '.'), octets[14:(maskBits+7)/8])
		default:
			if len(dst) > start {
				dst = append(dst, ':')
			}
			dst = strconv.AppendUint(dst, uint64(group), 16)
		}
	}
	return dst
}

// elidedZeros returns the longest run of zero groups, as PostgreSQL's abbrev finds it:
// a run that is no longer than an earlier one counts towards the next.
func elidedZeros(groups []uint16) (from, count int) {
	runFrom, run := 0, 0
	for i := 0; i <= len(groups); i++ {
		switch {
		case i < len(groups) && groups[i] == 0:
			if run == 0 {
				runFrom = i
			}
			run++
		case run > count:
			from, count, run = runFrom, run, 0
		}
	}
	return from, count
}
