package parser

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A SystemTime is the clause FOR SYSTEM_TIME AS OF. Its locations are those of the Tree that it marks.
type SystemTime struct {
	// At is nil for PROCTIME().
	At *pg.Node
	// Last is the location of the clause's last token.
	Last int32
}

// A liftedSystemTime is such a clause that has been blanked, with positions in the text for locations.
type liftedSystemTime struct {
	at   *Expr
	last int
}

// systemTimeWords is the number of words in FOR SYSTEM_TIME AS OF.
const systemTimeWords = 4

// liftSystemTime blanks the clause that starts at token i, and returns the index of its last token.
func (p *parser) liftSystemTime(i int) (clause liftedSystemTime, last int) {
	rest := &parser{source: p.source, tokens: p.tokens[i+systemTimeWords:], stop: p.stop}
	time := rest.take(rest.withoutAlias(rest.search(rest.endsFromItem)))
	if time.done() {
		time.fail()
	}
	last = i + systemTimeWords + len(time.tokens) - 1
	clause.last = p.tokens[last].start
	if len(time.tokens) != 3 || !time.at("proctime", "(", ")") {
		clause.at = time.expr()
	}
	p.overwrite(p.tokens[i:last+1], "")
	return clause, last
}

// endsFromItem reports whether token i, outside brackets, comes after an entry of FROM and its alias.
func (p *parser) endsFromItem(i int) bool {
	if i > 0 && p.tokens[i-1].kind == dot {
		return false
	}
	startsJoin := p.startsJoin(i) && !p.atIndex(i+1, "(") || p.atIndex(i, "join")
	return startsJoin || slices.ContainsFunc(afterFromItem, func(word string) bool { return p.atIndex(i, word) })
}

var afterFromItem = []string{
	"on", "using", ",", ")", "where", "group", "having", "window", "order", "limit", "offset", "fetch", "for",
	"union", "intersect", "except", "returning",
}

// withoutAlias returns how many of the first n tokens are an expression, if an alias may end them.
func (p *parser) withoutAlias(n int) int {
	name := n - 1
	if name > 0 && p.tokens[name].kind == closeParen {
		for depth := -1; depth < 0 && name > 0; {
			name--
			depth += p.tokens[name].nesting()
		}
		name--
	}
	if name < 1 || !p.tokens[name].isName() {
		return n
	}
	before := p.tokens[name-1]
	qualified := name > 1 && p.tokens[name-2].kind == dot
	switch {
	case before.kind == pg.Token_AS && !qualified:
		return name - 1
	case before.isString() && p.isIntervalField(name), p.atIndex(name-1, "time", "zone"), p.atIndex(name-1, "zone") && !qualified:
		return n
	case endsOperand(before) || qualified:
		return name
	default:
		return n
	}
}

// placed returns the clause with the locations of a tree that starts at an offset in the text.
func (c liftedSystemTime) placed(offset int) SystemTime {
	clause := SystemTime{Last: int32(c.last - offset)}
	if c.at != nil {
		clause.At = c.at.movedTo(offset)
	}
	return clause
}

// movedTo gives the expression the locations of a tree that starts at an offset in the text, and returns it.
func (e *Expr) movedTo(offset int) *pg.Node {
	eachMessage(e.Node.ProtoReflect(), func(node any) {
		m := node.(proto.Message).ProtoReflect()
		if location := m.Descriptor().Fields().ByName("location"); location != nil && m.Get(location).Int() >= 0 {
			m.Set(location, protoreflect.ValueOfInt32(int32(int(m.Get(location).Int())+e.Offset-offset)))
		}
	})
	e.Offset = offset
	return e.Node
}
