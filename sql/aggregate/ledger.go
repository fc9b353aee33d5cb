package aggregate

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// A ledger is a state that holds exact binary numbers of any size, by account.
// Addition is all that it does, so rows commute and retractions cancel to the
// last bit. An account whose total is zero takes no room.
//
// Each entry is
//
//	account: 4 bytes | low: 2 bytes, signed | limbs: 2 bytes | limbs × 8 bytes
//
// and stands for its limbs, in two's complement, times 2^(64 × low). It always
// has a limb above those of any term added, so no carry is lost.
type ledger []byte

type account uint32

const entryHeader = 8

// An entry is a view of one account within a ledger.
type entry []byte

func (e entry) account() account { return account(binary.LittleEndian.Uint32(e)) }
func (e entry) low() int         { return int(int16(binary.LittleEndian.Uint16(e[4:]))) }
func (e entry) limbs() int       { return int(binary.LittleEndian.Uint16(e[6:])) }
func (e entry) size() int        { return entryHeader + 8*e.limbs() }
func (e entry) limb(i int) int64 { return word(e, 1+i) }

// small returns the entry's total if it and its negative fit one word.
func (e entry) small() (n int64, ok bool) {
	if e.low() != 0 || e.limbs() != 2 {
		return 0, false
	}
	n = e.limb(0)
	return n, e.limb(1) == n>>63 && n != math.MinInt64
}

func (e entry) setRange(low, limbs int) {
	binary.LittleEndian.PutUint16(e[4:], uint16(low))
	binary.LittleEndian.PutUint16(e[6:], uint16(limbs))
}

// entries yields each entry.
func (l ledger) entries(yield func(entry) bool) {
	for at := 0; at < len(l) && yield(entry(l[at:])); {
		at += entry(l[at:]).size()
	}
}

// find returns the offset of an account's entry, or the ledger's length.
func (l ledger) find(a account) int {
	at := 0
	for at < len(l) && entry(l[at:]).account() != a {
		at += entry(l[at:]).size()
	}
	return at
}

// count returns the total of an account that fits one word.
func (l ledger) count(a account) int64 {
	if at := l.find(a); at < len(l) && entry(l[at:]).low() == 0 {
		return entry(l[at:]).limb(0)
	}
	return 0
}

// A term is ± limbs × 2^(64 × low). Its memory is reused from row to row.
type term struct {
	limbs    []uint64
	low      int
	negative bool
}

func magnitude(n int64) uint64 { return uint64((n ^ n>>63) - n>>63) }

func (t *term) setInt(n int64) *term {
	*t = term{limbs: append(t.limbs[:0], magnitude(n)), negative: n < 0}
	return t
}

func (t *term) setBig(n *big.Int) *term {
	*t = term{limbs: t.limbs[:0], negative: n.Sign() < 0}
	for _, w := range n.Bits() {
		t.limbs = append(t.limbs, uint64(w))
	}
	return t
}

// set reads an account's total.
func (t *term) set(l ledger, a account) *term {
	if at := l.find(a); at < len(l) {
		return t.setEntry(entry(l[at:]))
	}
	*t = term{limbs: t.limbs[:0]}
	return t
}

func (t *term) setEntry(e entry) *term {
	*t = term{limbs: t.limbs[:0], low: e.low(), negative: e.limb(e.limbs()-1) < 0}
	var borrow uint64
	for i := range e.limbs() {
		limb := uint64(e.limb(i))
		if t.negative {
			limb, borrow = bits.Sub64(0, limb, borrow)
		}
		t.limbs = append(t.limbs, limb)
	}
	return t.trim()
}

func (t *term) trim() *term {
	for len(t.limbs) > 0 && t.limbs[len(t.limbs)-1] == 0 {
		t.limbs = t.limbs[:len(t.limbs)-1]
	}
	return t
}

func (t *term) times(n int64) *term {
	t.negative = t.negative != (n < 0)
	return t.scale(magnitude(n))
}

func (t *term) scale(factor uint64) *term {
	var carry uint64
	for i, limb := range t.limbs {
		high, low := bits.Mul64(limb, factor)
		low, c := bits.Add64(low, carry, 0)
		t.limbs[i], carry = low, high+c
	}
	if carry != 0 {
		t.limbs = append(t.limbs, carry)
	}
	return t
}

// shift multiplies by 2^exponent.
func (t *term) shift(exponent int) *term {
	t.low += exponent >> 6
	return t.scale(1 << (exponent & 63))
}

// small returns the term if it is an integer of under 63 bits.
func (t *term) small() (int64, bool) {
	switch {
	case len(t.limbs) == 0:
		return 0, true
	case len(t.limbs) > 1 || t.low != 0 || int64(t.limbs[0]) < 0:
		return 0, false
	case t.negative:
		return -int64(t.limbs[0]), true
	default:
		return int64(t.limbs[0]), true
	}
}

// big returns the term times 2^(-64 × low), which must be an integer.
func (t *term) big(low int) *big.Int {
	if len(t.limbs) == 0 {
		return new(big.Int)
	}
	words := make([]big.Word, t.low-low, t.low-low+len(t.limbs))
	for _, limb := range t.limbs {
		words = append(words, big.Word(limb))
	}
	n := new(big.Int).SetBits(words)
	if t.negative {
		n.Neg(n)
	}
	return n
}

// add adds t to an account.
func (l ledger) add(a account, t *term) ledger {
	if len(t.trim().limbs) == 0 {
		return l
	}
	at := l.find(a)
	if at == len(l) {
		l = binary.LittleEndian.AppendUint64(l, uint64(a))
		l = append(l, make([]byte, 8*(len(t.limbs)+1))...)
		entry(l[at:]).setRange(t.low, len(t.limbs)+1)
	}
	l = l.cover(at, t.low, t.low+len(t.limbs)+1)
	e := entry(l[at:])
	var carry, seen uint64
	for i, first := 0, t.low-e.low(); i < e.limbs(); i++ {
		limb, operand := uint64(e.limb(i)), uint64(0)
		if i >= first && i-first < len(t.limbs) {
			operand = t.limbs[i-first]
		}
		if t.negative {
			limb, carry = bits.Sub64(limb, operand, carry)
		} else {
			limb, carry = bits.Add64(limb, operand, carry)
		}
		setWord(e, 1+i, int64(limb))
		seen |= limb
	}
	if seen == 0 {
		return slices.Delete(l, at, at+e.size())
	}
	return l
}

// addWord is add for the usual case: a term of one word, an entry with room
// for no more, and a total that is not zero. It reports whether this was that case.
func (l ledger) addWord(a account, n int64) bool {
	const size = entryHeader + 2*8
	header := wordHeader(a)
	for len(l) >= size && binary.LittleEndian.Uint64(l) != header {
		l = l[entry(l).size():]
	}
	if len(l) < size {
		return false
	}
	low, carry := bits.Add64(binary.LittleEndian.Uint64(l[8:]), uint64(n), 0)
	high, _ := bits.Add64(binary.LittleEndian.Uint64(l[16:]), uint64(n>>63), carry)
	if low|high == 0 {
		return false
	}
	binary.LittleEndian.PutUint64(l[8:], low)
	binary.LittleEndian.PutUint64(l[16:], high)
	return true
}

// open adds an account that the ledger lacks, with a total of one word.
func (l ledger) open(a account, n int64) ledger {
	l = binary.LittleEndian.AppendUint64(l, wordHeader(a))
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(l, uint64(n)), uint64(n>>63))
}

// wordHeader returns the header of an entry whose low is zero, and that has two limbs.
func wordHeader(a account) uint64 { return uint64(a) | 2<<48 }

// cover widens the entry at an offset to hold the limbs from low up to high.
func (l ledger) cover(at, low, high int) ledger {
	e := entry(l[at:])
	oldLow, limbs := e.low(), e.limbs()
	below, above := max(oldLow-low, 0), max(high-oldLow-limbs, 0)
	if below+above == 0 {
		return l
	}
	l = l.insert(at+e.size(), above, byte(e.limb(limbs-1)>>63))
	l = l.insert(at+entryHeader, below, 0)
	entry(l[at:]).setRange(oldLow-below, limbs+below+above)
	return l
}

func (l ledger) insert(at, limbs int, fill byte) ledger {
	l = slices.Grow(l, 8*limbs)[:len(l)+8*limbs]
	copy(l[at+8*limbs:], l[at:])
	for i := range 8 * limbs {
		l[at+i] = fill
	}
	return l
}

// A bookkeeper is what the accumulators whose state is a ledger share.
type bookkeeper struct{ term term }

func (*bookkeeper) Size() int { return 0 }

func (b *bookkeeper) Merge(dst, src []byte, sign int64) []byte {
	for e := range ledger(src).entries {
		if n, small := e.small(); small {
			dst = b.tally(dst, e.account(), n*sign)
		} else {
			dst = ledger(dst).add(e.account(), b.term.setEntry(e).times(sign))
		}
	}
	return dst
}

// update posts each row that has no NULL to its group's ledger.
func (*bookkeeper) update(states [][]byte, in Input, post func(l ledger, row int, weight int64) ledger) {
	for k, row := range in.Rows {
		if g := in.Groups[k]; !in.hasNull(row) {
			states[g] = post(states[g], int(row), in.Weights[row])
		}
	}
}

func (b *bookkeeper) tally(l ledger, a account, weight int64) ledger {
	switch {
	case l.addWord(a, weight):
		return l
	case weight != 0 && l.find(a) == len(l):
		return l.open(a, weight)
	}
	return l.add(a, b.term.setInt(weight))
}

// endBytes ends a value that was appended to out.Data, unless that failed.
func endBytes(out *sql.Vector, data []byte, err error) *sql.Error {
	if err != nil {
		return function.AsError(err)
	}
	out.Data = data
	out.EndBytes()
	return nil
}
