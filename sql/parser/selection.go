package parser

import "github.com/weirdb/weir/sql"

// A Selection is a name or a star that follows a dot, as in t.name and (value).name. The grammar's tree has no location for it.
type Selection struct {
	// Operand is where that which comes before the dot starts, and Name is where the name does.
	Operand, Name int32
}

// Selections lists those of a text, in order. It leaves out the qualified names of functions.
func Selections(text string) (found []Selection, err error) {
	defer sql.Catch(&err)
	tokens := scan(text)
	// operand is the start of what a dot would apply to. resumed has what that becomes when each open bracket is closed.
	var operand int
	var resumed []int
	for i, t := range tokens {
		switch {
		case t.kind == dot:
		case i > 0 && tokens[i-1].kind == dot:
			if i+1 == len(tokens) || tokens[i+1].kind != openParen {
				found = append(found, Selection{int32(operand), int32(t.start)})
			}
		case t.kind == openParen:
			resumed = append(resumed, t.start)
		case t.kind == openBracket:
			resumed = append(resumed, operand)
		case t.nesting() < 0 && len(resumed) > 0:
			operand, resumed = resumed[len(resumed)-1], resumed[:len(resumed)-1]
		default:
			operand = t.start
		}
	}
	return found, nil
}
