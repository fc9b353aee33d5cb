package parser

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// The standard's calls of table functions are overwritten so that the grammar reads them as plain ones:
//
//	TABLE(SESSION(TABLE t PARTITION BY k, DESCRIPTOR(at), INTERVAL '5' MINUTES))
//	      SESSION(      t ,partition=> k, DESCRIPTOR(at), INTERVAL '5' MINUTE )

// These name the arguments that stand for words which the grammar has no place for.
const (
	PartitionArgument = "partition" // PARTITION BY
	OffsetArgument    = "shift"     // OFFSET =>
)

// liftTableFunction overwrites the standard's syntax if a call of a table function starts at token i, which is not the first.
func (p *parser) liftTableFunction(i int) {
	switch {
	case p.tokens[i].kind == pg.Token_TABLE && p.atIndex(i+1, "(") && p.startsFromItem(i) && p.startsCall(i+2):
		if end := p.closing(i + 1); end < len(p.tokens) && p.tokens[end-1].kind == closeParen {
			p.overwrite(p.tokens[i:i+2], "")
			p.overwrite(p.tokens[end:end+1], "")
		}
	case p.peek(i+1).kind == openParen && p.isOneOf(i, "tumble", "hop", "cumulate", "session"):
		p.liftWindowArguments(i + 1)
	}
}

func (p *parser) isOneOf(i int, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return p.atIndex(i, word) })
}

// startsFromItem reports whether an entry of FROM can start at token i.
func (p *parser) startsFromItem(i int) bool {
	return p.isOneOf(i-1, "from", "join", "lateral", "using", ",", "(")
}

// startsCall reports whether a function's name and its opening parenthesis start at token i.
func (p *parser) startsCall(i int) bool {
	for p.peek(i).isName() && p.atIndex(i+1, ".") {
		i += 2
	}
	return p.peek(i).isName() && p.atIndex(i+1, "(")
}

// closing returns the index of the bracket that closes the one at token i, or the number of tokens.
func (p *parser) closing(i int) int {
	inside := &parser{source: p.source, tokens: p.tokens[i+1:]}
	return i + 1 + inside.search(func(j int) bool { return inside.tokens[j].nesting() < 0 })
}

// liftWindowArguments overwrites TABLE, PARTITION BY and OFFSET in the arguments that open at token i.
func (p *parser) liftWindowArguments(open int) {
	depth := 0
	for i := open + 1; i < len(p.tokens) && depth >= 0; i++ {
		startsArgument := p.isOneOf(i-1, "(", ",", "=>")
		switch {
		case depth > 0:
		case startsArgument && p.atIndex(i, "table"):
			p.overwrite(p.tokens[i:i+1], "")
		case startsArgument && p.atIndex(i, "offset", "=>"):
			p.overwrite(p.tokens[i:i+1], OffsetArgument)
		case p.atIndex(i, "partition", "by"):
			p.overwrite(p.tokens[i:i+2], ","+PartitionArgument+"=>")
		}
		depth += p.tokens[i].nesting()
	}
}
