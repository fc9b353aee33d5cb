package network

import (
	"cmp"
	"encoding/hex"
	"net/netip"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql"
)

// Parse is the input function of Inet and CIDR.
func Parse(k sql.Kind, text []byte) (Inet, error) {
	address, mask, hasMask := strings.Cut(string(text), "/")
	maskBits := -1
	if hasMask {
		length, err := strconv.ParseUint(mask, 10, 8)
		if err != nil {
			return Inet{}, syntaxError(k, text)
		}
		maskBits = int(length)
	}
	var n Inet
	switch {
	case strings.Contains(address, ":"):
		if len(mask) < 2 || mask[0] != '0' {
			n = readIPv6(address, maskBits)
		}
	case k == sql.CIDR:
		n = readNetwork(address, maskBits)
	default:
		n = readIPv4(address, maskBits)
	}
	switch {
	case !n.IsValid():
		return n, syntaxError(k, text)
	case k == sql.CIDR && n != n.Network():
		return n, sql.Errorf(sql.InvalidTextRepresentation, `invalid cidr value: "%s"`, string(text)).WithDetail(hostBitsDetail)
	}
	return n, nil
}

const hostBitsDetail = "Value has bits set to right of mask."

func syntaxError(k sql.Kind, text []byte) error {
	return sql.Errorf(sql.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, k, string(text))
}

// The readers below take -1 for a mask that was not given. What they return for bad text is not valid.

func readIPv6(text string, maskBits int) Inet {
	address, err := netip.ParseAddr(withWholeIPv4(text, maskBits >= 0))
	switch {
	case err != nil || address.Zone() != "":
		return Inet{}
	case maskBits < 0:
		return Host(address)
	}
	return inetOf(address, maskBits)
}

// withWholeIPv4 writes a zero for each octet that is left out of the IPv4 address at the end of an IPv6 one, as in ::ffff:10.1/112.
func withWholeIPv4(text string, masked bool) string {
	at := strings.LastIndexByte(text, ':') + 1
	if !strings.Contains(text[at:], ".") || !masked && strings.HasSuffix(text, ".") {
		return text
	}
	octets := strings.SplitN(text[at:], ".", 4)
	octets = append(octets, make([]string, 4-len(octets))...)
	for i, octet := range octets {
		octets[i] = cmp.Or(octet, "0")
	}
	return text[:at] + strings.Join(octets, ".")
}

// readIPv4 lets the octets past the mask be left out.
func readIPv4(text string, maskBits int) Inet {
	octets, count := readDecimalOctets(strings.TrimSuffix(text, "."))
	if maskBits < 0 {
		maskBits = 32
	}
	if count == 0 || count < maskBits/8 {
		return Inet{}
	}
	return inetOf(netip.AddrFrom4(octets), maskBits)
}

// readNetwork lets any octets but the first be left out. With no mask it takes that of the address's class.
func readNetwork(text string, maskBits int) Inet {
	octets, count := readDecimalOctets(text)
	if digits, isHex := strings.CutPrefix(strings.ToLower(text), "0x"); isHex {
		octets, count = readHexOctets(digits)
	}
	if count == 0 {
		return Inet{}
	}
	if maskBits < 0 {
		maskBits = classMask(octets[0], count)
	}
	return inetOf(netip.AddrFrom4(octets), maskBits)
}

// classMask returns the length of the mask for so many octets, of which the first tells the class.
func classMask(first byte, count int) int {
	const multicast = 224
	switch {
	case first >= 240:
		return 32
	case first == multicast && count == 1:
		return 4
	case first >= multicast || first < 128:
		return 8 * count
	case first >= 192:
		return 8 * max(count, 3)
	}
	return 8 * max(count, 2)
}

// readDecimalOctets reads up to four numbers with dots between them. The count is zero for any other text.
func readDecimalOctets(text string) (octets [4]byte, count int) {
	for digits := range strings.SplitSeq(text, ".") {
		octet, err := strconv.ParseUint(digits, 10, 8)
		if err != nil || count == len(octets) {
			return octets, 0
		}
		octets[count] = byte(octet)
		count++
	}
	return octets, count
}

func readHexOctets(digits string) (octets [4]byte, count int) {
	decoded, err := hex.DecodeString(digits + strings.Repeat("0", len(digits)%2))
	if err != nil || len(decoded) > len(octets) {
		return octets, 0
	}
	count = copy(octets[:], decoded)
	return octets, count
}

// wireFamily returns the number by which the wire protocol names n's family.
func (n Inet) wireFamily() byte { return byte(n.Family() / 2) }

// ParseBinary reads the wire protocol's form of an Inet or CIDR.
func ParseBinary(k sql.Kind, data []byte) (Inet, error) {
	const header = 4 // the family, the mask, whether it is a cidr, and the address's length
	bad := sql.Errorf(sql.InvalidBinaryRepresentation, `invalid external "%s" value`, k)
	if len(data) < header || int(data[3]) != len(data)-header {
		return Inet{}, bad
	}
	address, _ := netip.AddrFromSlice(data[header:])
	n := inetOf(address, int(data[1]))
	switch {
	case !n.IsValid() || n.wireFamily() != data[0]:
		return n, bad
	case k == sql.CIDR && n != n.Network():
		return n, bad.WithDetail(hostBitsDetail)
	}
	return n, nil
}
