package generate

import "fmt"

// throughRareType returns an expression that makes addresses, times with a zone or bit strings of integer columns, and then a value of a kind.
func (g *Generator) throughRareType(s scope, k kind) string {
	address := func() string {
		return fmt.Sprintf("set_masklen(inet '%s' + %s, %d)", pick(g, "10.0.0.254", "::ffff:10.0.0.254"), g.column(s, integer), pick(g, 24, 31, 32))
	}
	clock := func() string {
		return fmt.Sprintf("(timetz '22:30%s' + %s * interval '1 hour')", pick(g, "+00", "+01", "-05:30"), g.column(s, integer))
	}
	bits := func() string { return fmt.Sprintf("(%s)::int::bit(3)", g.column(s, integer)) }
	value := pick(g, address, clock, bits)
	switch k {
	case integer:
		return pick(g, "masklen(network("+address()+"))",
			"extract(hour FROM "+clock()+" AT TIME ZONE 'UTC')::int", "("+bits()+" # "+bits()+")::int", "(hashint8("+g.column(s, integer)+") & 3)")
	case text:
		return pick(g, value()+"::text", "greatest("+value()+", "+value()+")::text", "left(encode(hmac("+g.column(s, text)+", 'key', 'sha256'), 'hex'), 1)")
	default:
		return pick(g, "("+value()+" "+g.operator()+" "+value()+")", "("+address()+pick(g, " << ", " >>= ", " && ")+address()+")",
			"pg_input_is_valid("+g.column(s, text)+", 'varchar(1)')")
	}
}
