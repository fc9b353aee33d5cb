// Package network is PostgreSQL's types of network addresses: inet, cidr, macaddr and macaddr8.
//
// An inet or cidr is stored as its family (4 or 6), its network's address, the length of its
// mask, and its whole address. A MAC address is its six or eight octets. So values of all four
// types sort as their bytes do.
package network

import (
	"encoding/binary"
	"math/bits"
	"net/netip"

	"github.com/weirdb/weir/sql"
)

// An Inet is an address with the length of its network's mask. In a cidr the bits past the mask are zero.
type Inet struct{ netip.Prefix }

func inetOf(address netip.Addr, maskBits int) Inet { return Inet{netip.PrefixFrom(address, maskBits)} }

// Host returns an address whose mask covers all of it.
func Host(address netip.Addr) Inet { return inetOf(address, address.BitLen()) }

// Decode reads a stored inet or cidr.
func Decode(data []byte) Inet {
	size := len(data)/2 - 1
	address, _ := netip.AddrFromSlice(data[size+2:])
	return inetOf(address, int(data[size+1]))
}

// Append appends the stored form.
func (n Inet) Append(dst []byte) []byte {
	dst = appendOctets(append(dst, byte(n.Family())), n.Masked().Addr())
	return appendOctets(append(dst, byte(n.Bits())), n.Addr())
}

func appendOctets(dst []byte, address netip.Addr) []byte {
	octets := address.As16()
	return append(dst, octets[len(octets)-address.BitLen()/8:]...)
}

// Family returns 4 or 6.
func (n Inet) Family() int {
	if n.Addr().Is4() {
		return 4
	}
	return 6
}

// Network returns n without the bits past its mask.
func (n Inet) Network() Inet { return Inet{n.Masked()} }

// Holds reports whether other is within n's network, or is that network.
func (n Inet) Holds(other Inet) bool { return n.Bits() <= other.Bits() && n.Contains(other.Addr()) }

// WithMask returns n with a mask of another length. -1 stands for the longest.
func (n Inet) WithMask(maskBits int64) (Inet, error) {
	switch {
	case maskBits == -1:
		return Host(n.Addr()), nil
	case maskBits < 0 || maskBits > int64(n.Addr().BitLen()):
		return n, sql.Errorf(sql.InvalidParameterValue, "invalid mask length: %d", maskBits)
	}
	return inetOf(n.Addr(), int(maskBits)), nil
}

// A number is an address as an unsigned integer.
type number struct{ high, low uint64 }

func (n Inet) number() number {
	octets := n.Addr().As16()
	if n.Addr().Is4() {
		return number{low: uint64(binary.BigEndian.Uint32(octets[12:]))}
	}
	return number{binary.BigEndian.Uint64(octets[:]), binary.BigEndian.Uint64(octets[8:])}
}

// with returns the address of n's family that has the low bits of x, under n's mask.
func (n Inet) with(x number) Inet {
	var octets [16]byte
	binary.BigEndian.PutUint64(octets[:], x.high)
	binary.BigEndian.PutUint64(octets[8:], x.low)
	if n.Addr().Is4() {
		return inetOf(netip.AddrFrom4([4]byte(octets[12:])), n.Bits())
	}
	return inetOf(netip.AddrFrom16(octets), n.Bits())
}

// hostBits has a one for each bit past the mask.
func (n Inet) hostBits() number {
	count := uint(n.Addr().BitLen() - n.Bits())
	return number{1<<(max(count, 64)-64) - 1, 1<<count - 1}
}

// Hostmask returns the address that has a one for each bit past the mask.
func (n Inet) Hostmask() Inet { return Host(n.with(n.hostBits()).Addr()) }

// Netmask returns the mask as an address.
func (n Inet) Netmask() Inet { return n.Hostmask().Not() }

// Broadcast returns the last address of n's network.
func (n Inet) Broadcast() Inet {
	x, host := n.number(), n.hostBits()
	return n.with(number{x.high | host.high, x.low | host.low})
}

// Not inverts the address.
func (n Inet) Not() Inet {
	x := n.number()
	return n.with(number{^x.high, ^x.low})
}

// And returns the bits that both addresses have, under the longer mask.
func (n Inet) And(other Inet) (Inet, error) {
	x, y := n.number(), other.number()
	return n.longer(other).with(number{x.high & y.high, x.low & y.low}), n.checkFamily(other, "AND")
}

// Or returns the bits that either address has, under the longer mask.
func (n Inet) Or(other Inet) (Inet, error) {
	x, y := n.number(), other.number()
	return n.longer(other).with(number{x.high | y.high, x.low | y.low}), n.checkFamily(other, "OR")
}

func (n Inet) longer(other Inet) Inet {
	if other.Bits() > n.Bits() {
		return other
	}
	return n
}

func (n Inet) checkFamily(other Inet, verb string) error {
	if n.Family() != other.Family() {
		return sql.Errorf(sql.InvalidParameterValue, "cannot %s inet values of different sizes", verb)
	}
	return nil
}

var errRange = sql.Errorf(sql.NumericValueOutOfRange, "result is out of range")

// Add returns the address that is offset further on.
func (n Inet) Add(offset int64) (Inet, error) {
	x := n.number()
	low, carry := bits.Add64(x.low, uint64(offset), 0)
	high, carry := bits.Add64(x.high, uint64(offset>>63), carry)
	sum := n.with(number{high, low})
	if (carry == 1) != (offset < 0) || sum.number() != (number{high, low}) {
		return n, errRange
	}
	return sum, nil
}

// Sub returns how far n's address is past other's. As in PostgreSQL, those of IPv6 are counted around their end.
func (n Inet) Sub(other Inet) (int64, error) {
	if err := n.checkFamily(other, "subtract"); err != nil {
		return 0, err
	}
	x, y := n.number(), other.number()
	low, borrow := bits.Sub64(x.low, y.low, 0)
	if int64(x.high-y.high-borrow) != int64(low)>>63 {
		return 0, errRange
	}
	return int64(low), nil
}

// Merge returns the smallest network that holds both.
func (n Inet) Merge(other Inet) (Inet, error) {
	if n.Family() != other.Family() {
		return n, sql.Errorf(sql.InvalidParameterValue, "cannot merge addresses from different families")
	}
	x, y := n.number(), other.number()
	differing := bits.Len64(x.low ^ y.low)
	if x.high != y.high {
		differing = 64 + bits.Len64(x.high^y.high)
	}
	return inetOf(n.Addr(), min(n.Bits(), other.Bits(), n.Addr().BitLen()-differing)).Network(), nil
}
