package disk

import (
	"fmt"
	"math/big"
)

// A label stands for a long key among those with the same head. Labels sort as their keys do.
//
// It is a fraction between zero and one, in hexadecimal digits. So there is always room for another label
// between two, and none ever changes. As a bound, the empty label is zero below and one above.
type label string

// labelDigits is how many digits a label grows by.
const labelDigits = 16

// stride is the distance between the labels of a run of keys, in units of the last digit.
var stride = big.NewInt(1 << 24)

// between returns a new label between two neighbours.
//
// The longer neighbour is the more recent. The new label keeps close to it, which leaves room for a long run
// of ascending or descending keys. Halving the room each time would lengthen the labels by a bit for each key.
// Labels do grow at that rate under keys that close in on one point from both sides.
func between(lo, hi label) label {
	width := max(len(lo), len(hi))
	from, to := bounds(lo, hi, width)
	room := new(big.Int).Sub(to, from)
	switch {
	case room.BitLen() <= 1:
		return middle(lo, hi)
	case len(lo) == len(hi) || room.Cmp(stride) <= 0:
		return labelOf(from.Add(from, room.Rsh(room, 1)), width)
	case len(lo) > len(hi):
		return labelOf(from.Add(from, stride), width)
	default:
		return labelOf(to.Sub(to, stride), width)
	}
}

// middle returns the label that is halfway between two. It is longer than both.
func middle(lo, hi label) label {
	width := max(len(lo), len(hi)) + labelDigits
	from, to := bounds(lo, hi, width)
	sum := from.Add(from, to)
	return labelOf(sum.Rsh(sum, 1), width)
}

// bounds returns two labels as whole numbers with the given number of digits.
func bounds(lo, hi label, width int) (from, to *big.Int) {
	if len(hi) == 0 {
		return lo.scaled(width), new(big.Int).Lsh(big.NewInt(1), uint(4*width))
	}
	return lo.scaled(width), hi.scaled(width)
}

func (l label) scaled(width int) *big.Int {
	n, _ := new(big.Int).SetString("0"+string(l), 16) // A label has no other characters.
	return n.Lsh(n, uint(4*(width-len(l))))
}

func labelOf(n *big.Int, width int) label { return label(fmt.Sprintf("%0*x", width, n)) }
