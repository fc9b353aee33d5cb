package function

import (
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/network"
)

const networkSection = "Network addresses"

type inet = network.Inet

func init() {
	register(networkSection,
		def("<<(inet, inet) bool", inetTest(func(a, b inet) bool { return b.Holds(a) && a.Bits() > b.Bits() })),
		def("<<=(inet, inet) bool", inetTest(func(a, b inet) bool { return b.Holds(a) })),
		def(">>(inet, inet) bool", inetTest(func(a, b inet) bool { return a.Holds(b) && b.Bits() > a.Bits() })),
		def(">>=(inet, inet) bool", inetTest(inet.Holds)),
		def("&&(inet, inet) bool", inetTest(func(a, b inet) bool { return a.Holds(b) || b.Holds(a) })),
		def("inet_same_family(inet, inet) bool", inetTest(func(a, b inet) bool { return a.Family() == b.Family() })),
		def("~(inet) inet", inetMap(inet.Not)),
		def("&(inet, inet) inet", inetPair(inet.And)),
		def("|(inet, inet) inet", inetPair(inet.Or)),
		def("inet_merge(inet, inet) cidr", inetPair(inet.Merge)),
		def("+(inet, int8) inet", call2(inetWith(inet.Add))),
		def("+(int8, inet) inet", call2(flipped(inetWith(inet.Add)))),
		def("-(inet, int8) inet", call2(inetWith(func(a inet, n int64) (inet, error) { return a.Add(-n) }))),
		def("-(inet, inet) int8", try2(func(a, b []byte) (int64, error) { return network.Decode(a).Sub(network.Decode(b)) })),
		def("set_masklen(inet, int4) inet", call2(inetWith(inet.WithMask))),
		def("set_masklen(cidr, int4) cidr", call2(inetWith(networkWithMask))),
		def("broadcast(inet) inet", inetMap(inet.Broadcast)),
		def("network(inet) cidr", inetMap(inet.Network)),
		def("netmask(inet) inet", inetMap(inet.Netmask)),
		def("hostmask(inet) inet", inetMap(inet.Hostmask)),
		def("family(inet) int4", pure1(func(a []byte) int64 { return int64(network.Decode(a).Family()) })),
		def("masklen(inet) int4", pure1(func(a []byte) int64 { return int64(network.Decode(a).Bits()) })),
		def("host(inet) text", inetText(inet.AppendHost)),
		def("abbrev(inet) text", inetText(func(a inet, dst []byte) []byte { return a.AppendText(dst, sql.Inet) })),
		def("abbrev(cidr) text", inetText(inet.AppendAbbreviated)),
		cast("cidr", "inet", Implicit, relabel),
		cast("inet", "cidr", Assignment, inetMap(inet.Network)),
	)
	for _, t := range []string{"text", "varchar", "bpchar"} {
		register(networkSection, cast("inet", t, Assignment, inetText(appendWithMask)), cast("cidr", t, Assignment, inetText(appendWithMask)))
	}
	for _, t := range []string{"macaddr", "macaddr8"} {
		unary, binary := "("+t+") "+t, "("+t+", "+t+") "+t
		register(networkSection,
			def("~"+unary, appendAlways(func(dst, a []byte) []byte { return combineBytes(dst, a, a, func(x, _ byte) byte { return ^x }) })),
			def("&"+binary, macPair(func(x, y byte) byte { return x & y })),
			def("|"+binary, macPair(func(x, y byte) byte { return x | y })),
			def("trunc"+unary, appendAlways(truncateMAC)),
		)
	}
	register(networkSection,
		def("macaddr8_set7bit(macaddr8) macaddr8", appendAlways(func(dst, a []byte) []byte { return append(append(dst, a[0]|2), a[1:]...) })),
		cast("macaddr", "macaddr8", Implicit, appendAlways(network.WidenMAC)),
		cast("macaddr8", "macaddr", Implicit, append1(network.NarrowMAC)),
	)
}

func inetTest(f func(a, b inet) bool) kernel {
	return pure2(func(a, b []byte) bool { return f(network.Decode(a), network.Decode(b)) })
}

func inetText(f func(a inet, dst []byte) []byte) kernel {
	return appendAlways(func(dst, a []byte) []byte { return f(network.Decode(a), dst) })
}

func inetMap(f func(inet) inet) kernel {
	return appendAlways(func(dst, a []byte) []byte { return f(network.Decode(a)).Append(dst) })
}

func inetPair(f func(a, b inet) (inet, error)) kernel {
	return call2(func(c *Call, a, b []byte) ([]byte, error) {
		result, err := f(network.Decode(a), network.Decode(b))
		return result.Append(c.Buffer()), err
	})
}

func inetWith(f func(inet, int64) (inet, error)) func(*Call, []byte, int64) ([]byte, error) {
	return func(c *Call, a []byte, n int64) ([]byte, error) {
		result, err := f(network.Decode(a), n)
		return result.Append(c.Buffer()), err
	}
}

func networkWithMask(a inet, maskBits int64) (inet, error) {
	a, err := a.WithMask(maskBits)
	return a.Network(), err
}

// appendWithMask appends an inet cast to text, which unlike its text form always has the mask.
func appendWithMask(a inet, dst []byte) []byte { return a.AppendText(dst, sql.CIDR) }

// combineBytes appends f of each pair of bytes of two strings that are as long as each other.
func combineBytes(dst, a, b []byte, f func(x, y byte) byte) []byte {
	dst = slices.Grow(dst, len(a))
	for i := range a {
		dst = append(dst, f(a[i], b[i]))
	}
	return dst
}

func macPair(f func(x, y byte) byte) kernel {
	return infallible(append2(func(dst, a, b []byte) ([]byte, error) { return combineBytes(dst, a, b, f), nil }))
}

// truncateMAC keeps the three octets that name the manufacturer.
func truncateMAC(dst, a []byte) []byte {
	return append(append(dst, a[:3]...), make([]byte, len(a)-3)...)
}
