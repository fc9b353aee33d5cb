// Command generate writes the assembly of package jsonscan. It is a module of its own, so that the server does not depend on avo.
//
// The function that it writes is Shape.matchPortably in AVX2. Each turn of its loop compares one block
// with the expected lead, and finds the end of the value from a bit mask of the next block's bytes.
//
// No byte beyond the text is read. The text's last block is copied to the stack with zeros after it, and from
// the first load that would pass the end, all read the copy. A zero ends every lead and value, so no index passes the end.
package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"os"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat constants of package jsonscan.
const (
	blockBytes    = 32
	naturalDigits = 16

	kindOther   = 0
	kindPlain   = 1
	kindNatural = 2
)

func main() {
	if err := os.Chdir(".."); err != nil {
		log.Fatal(err)
	}
	removeLayout()
	Package(".")
	Implement("matchAVX2")
	Attributes(NOSPLIT)
	m := newMatcher()
	m.lead()
	m.dispatch()
	m.plainString()
	m.natural()
	m.literals()
	m.otherString()
	m.otherNumber()
	m.finish()
	Generate()
	writeLayout("Shape", "lead", "Member", "Token")
}

// A matcher holds the registers that last through the function. Each of its methods writes one part.
type matcher struct {
	shape gotypes.Component
	// An index is an offset from text. Once one is beyond lastBlock, text becomes tail, which has the copy at the same offsets.
	text, tail, lastBlock reg.Register
	// moves counts the places at which that is checked.
	moves int
	// i is the index after the last member, and end runs through the next one.
	i, end reg.Register
	// previous and next are indexes in leads, and current points to the lead that was compared last.
	leads, previous, next, current reg.Register
	// member points to the next Member, of which count are filled.
	member, count reg.Register
	// block holds the bytes that were loaded last, and address points to the start of a number or a literal.
	block   reg.VecVirtual
	address reg.Register

	quotes, backslashes, spaces Mem
	zeros, nines                Mem
}

func newMatcher() *matcher {
	m := &matcher{
		tail: GP64(), lastBlock: GP64(), end: GP64(), next: GP64(), current: GP64(), member: GP64(), address: GP64(), block: YMM(),
		quotes: repeated("quotes", '"'), backslashes: repeated("backslashes", '\\'), spaces: repeated("spaces", ' '),
		zeros: repeated("zeros", '0'), nines: repeated("nines", 9),
	}
	m.shape = Dereference(Param("s"))
	m.i = Load(Param("i"), GP64())
	m.text = Load(m.shape.Field("text").Base(), GP64())
	m.leads = Load(m.shape.Field("leads").Base(), GP64())
	m.previous = Load(m.shape.Field("previous"), GP64())
	m.point(m.previous)
	m.count = Load(m.shape.Field("members").Len(), GP64())
	IMUL3Q(U32(sizeOf("Member")), m.count, m.member)
	ADDQ(memory(m.shape.Field("members").Base()), m.member)

	Comment("Copy the last block to the stack, and put zeros after it.")
	Load(m.shape.Field("text").Len(), m.lastBlock)
	SUBQ(U8(blockBytes), m.lastBlock)
	padded := AllocLocal(2 * blockBytes)
	VMOVDQU(Mem{Base: m.text, Index: m.lastBlock, Scale: 1}, m.block)
	VMOVDQU(m.block, padded)
	VPXOR(m.block, m.block, m.block)
	VMOVDQU(m.block, padded.Offset(blockBytes))
	LEAQ(padded, m.tail)
	SUBQ(m.lastBlock, m.tail)
	return m
}

// point sets m.current to the lead at an index.
func (m *matcher) point(index reg.Register) {
	IMUL3Q(U32(sizeOf("lead")), index, m.current)
	ADDQ(m.leads, m.current)
}

// at is the text at an index, which lies in the block that was loaded last.
func (m *matcher) at(index reg.Register) Mem { return Mem{Base: m.text, Index: index, Scale: 1} }

// load fills m.block from an index that is no less than any before it.
func (m *matcher) load(index reg.Register) {
	m.moves++
	CMPQ(index, m.lastBlock)
	JGT(LabelRef(fmt.Sprint("move", m.moves)))
	Label(fmt.Sprint("moved", m.moves))
	VMOVDQU(m.at(index), m.block)
}

// byteAt is the byte at an offset from m.address.
func (m *matcher) byteAt(offset reg.Register) Mem {
	return Mem{Base: m.address, Index: offset, Scale: 1}
}

func (m *matcher) memberField(name string) Mem { return field(m.member, "Member", "Token", name) }

func (m *matcher) lead() {
	Label("lead")
	Comment("Compare the expected lead with the text.")
	CMPQ(m.count, memory(m.shape.Field("members").Cap()))
	JGE(LabelRef("done"))
	l, equal, tag := m.current, GP64(), GP64()
	MOVQ(field(l, "lead", "next"), m.next)
	m.point(m.next)
	m.load(m.i)
	VPCMPEQB(field(l, "lead", "head"), m.block, m.block)
	VPMOVMSKB(m.block, equal.As32())
	ANDNQ(field(l, "lead", "compared"), equal, equal)
	JNZ(LabelRef("done"))

	const lengthInString = 8
	MOVQ(field(l, "lead", "text").Offset(lengthInString), m.end)
	ADDQ(m.i, m.end)
	MOVQ(m.end, m.memberField("Start"))
	MOVQ(field(l, "lead", "tag"), tag)
	MOVQ(tag, field(m.member, "Member", "Tag"))
}

func (m *matcher) dispatch() {
	Comment("Choose by the value's first byte.")
	m.load(m.end)
	CMPB(m.at(m.end), U8('"'))
	JNE(LabelRef("natural"))
}

// accept ends a member of the given kind at m.end.
func (m *matcher) accept(kind uint8) {
	MOVB(U8(kind), m.memberField("Kind"))
	MOVQ(m.end, m.memberField("End"))
	MOVQ(m.end, m.i)
	MOVQ(m.next, m.previous)
	ADDQ(U8(sizeOf("Member")), m.member)
	INCQ(m.count)
	JMP(LabelRef("lead"))
}

// markStops sets a bit of stops for each quote, backslash, control byte and byte beyond ASCII in m.block.
func (m *matcher) markStops(stops reg.GPVirtual) {
	quotes, backslashes, low := YMM(), YMM(), YMM()
	VPCMPEQB(m.quotes, m.block, quotes)
	VPCMPEQB(m.backslashes, m.block, backslashes)
	VMOVDQU(m.spaces, low)
	VPCMPGTB(m.block, low, low) // The comparison is signed, so it takes in the bytes beyond ASCII.
	VPOR(quotes, backslashes, quotes)
	VPOR(quotes, low, quotes)
	VPMOVMSKB(quotes, stops.As32())
}

func (m *matcher) plainString() {
	Comment("A string is plain if the first stop after its opening quote is a quote.")
	stops := GP64()
	m.markStops(stops)
	ANDL(I8(-2), stops.As32())
	JNZ(LabelRef("plainStop"))
	Label("plainBlock")
	ADDQ(U8(blockBytes), m.end)
	m.load(m.end)
	m.markStops(stops)
	TESTL(stops.As32(), stops.As32())
	JZ(LabelRef("plainBlock"))

	Label("plainStop")
	TZCNTL(stops.As32(), stops.As32())
	ADDQ(stops, m.end)
	CMPB(m.at(m.end), U8('"'))
	JNE(LabelRef("otherString"))
	INCQ(m.end)
	m.accept(kindPlain)
}

func (m *matcher) otherString() {
	Label("otherString")
	Comment("Go through the rest of a string that is not plain, from one escape to the next.")
	stops, high := GP64(), GP64()
	m.load(m.end)
	m.markStops(stops)
	VPMOVMSKB(m.block, high.As32())
	XORL(high.As32(), stops.As32())
	JNZ(LabelRef("otherStop"))
	ADDQ(U8(blockBytes), m.end)
	JMP(LabelRef("otherString"))

	Label("otherStop")
	TZCNTL(stops.As32(), stops.As32())
	LEAQ(Mem{Base: m.end, Index: stops, Scale: 1, Disp: 1}, m.end)
	CMPB(m.at(m.end).Offset(-1), U8('"'))
	JEQ(LabelRef("other"))
	CMPB(m.at(m.end).Offset(-1), U8('\\'))
	JNE(LabelRef("done"))
	m.load(m.end)
	INCQ(m.end)
	for _, escaped := range []byte(`"\n/trbf`) {
		CMPB(m.at(m.end).Offset(-1), U8(escaped))
		JEQ(LabelRef("otherString"))
	}
	JMP(LabelRef("done"))
}

// markNonDigits sets a bit of marks for each byte of m.block that is no digit, and all bits beyond the block.
// It returns the values of the digits.
func (m *matcher) markNonDigits(marks reg.GPVirtual) reg.VecVirtual {
	values, isDigit := YMM(), YMM()
	VPSUBB(m.zeros, m.block, values)
	VPMINUB(m.nines, values, isDigit)
	VPCMPEQB(values, isDigit, isDigit)
	VPMOVMSKB(isDigit, marks.As32())
	NOTQ(marks)
	return values
}

// refuseExponent stops if an exponent follows a number of the given length.
func (m *matcher) refuseExponent(length reg.Register) {
	for _, e := range []byte("eE") {
		CMPB(m.byteAt(length), U8(e))
		JEQ(LabelRef("done"))
	}
}

// refuseLeadingZero stops if a count of digits at m.address is more than one, and begins with a zero.
func (m *matcher) refuseLeadingZero(count reg.Register, after string) {
	CMPB(Mem{Base: m.address}, U8('0'))
	JNE(LabelRef(after))
	CMPQ(count, U8(1))
	JNE(LabelRef("done"))
	Label(after)
}

func (m *matcher) natural() {
	Label("natural")
	LEAQ(m.at(m.end), m.address)
	count := GP64()
	values := m.markNonDigits(count).AsX()
	TZCNTQ(count, count)
	JEQ(LabelRef("literal")) // TZCNT sets the zero flag by its result.
	CMPQ(count, U8(naturalDigits))
	JGT(LabelRef("otherNumber"))
	CMPB(m.byteAt(count), U8(','))
	JEQ(LabelRef("whole"))
	CMPB(m.byteAt(count), U8('.'))
	JEQ(LabelRef("otherNumber"))
	m.refuseExponent(count)
	Label("whole")
	m.refuseLeadingZero(count, "convert")

	Comment("Move the digits to the end of sixteen bytes, and join them into pairs, fours and eights.")
	shuffle := bytes.Repeat([]byte{0x80}, naturalDigits) // A high bit gives a zero.
	for i := range byte(naturalDigits) {
		shuffle = append(shuffle, i)
	}
	LEAQ(constant("alignDigits", shuffle), m.address)
	VPSHUFB(m.byteAt(count), values, values)
	VPMADDUBSW(repeated("tens", 10, 1), values, values)
	VPMADDWD(repeated("hundreds", 100, 0, 1, 0), values, values)
	VPACKUSDW(values, values, values)
	VPMADDWD(repeated("tenThousands", 10000&0xff, 10000>>8, 1, 0), values, values)
	ADDQ(count, m.end)
	high, low := GP64(), GP64()
	VMOVQ(values, low)
	MOVL(low.As32(), high.As32())
	SHRQ(U8(32), low)
	IMUL3Q(U32(100_000_000), high, high)
	ADDQ(high, low)
	MOVQ(low, m.memberField("Number"))
	m.accept(kindNatural)
}

func (m *matcher) literals() {
	Label("literal")
	word := func(text string) Constant { return U32(binary.LittleEndian.Uint32([]byte(text))) }
	CMPB(Mem{Base: m.address}, U8('-'))
	JEQ(LabelRef("negative"))
	ADDQ(U8(4), m.end)
	for _, text := range []string{"null", "true"} {
		CMPL(Mem{Base: m.address}, word(text))
		JEQ(LabelRef("other"))
	}
	INCQ(m.end)
	CMPL(Mem{Base: m.address}, word("fals"))
	JNE(LabelRef("done"))
	CMPB(Mem{Base: m.address, Disp: 4}, U8('e'))
	JNE(LabelRef("done"))
	Label("other")
	m.accept(kindOther)
}

func (m *matcher) otherNumber() {
	Label("negative")
	INCQ(m.end)
	m.load(m.end)
	LEAQ(m.at(m.end), m.address)

	Label("otherNumber")
	Comment("Take digits and perhaps a fraction, if they end within the block.")
	marks, length := GP64(), GP64()
	m.markNonDigits(marks)
	TZCNTQ(marks, length)
	JEQ(LabelRef("done"))
	CMPQ(length, U8(blockBytes))
	JGE(LabelRef("done"))
	m.refuseLeadingZero(length, "fraction")
	CMPB(m.byteAt(length), U8('.'))
	JNE(LabelRef("numberEnd"))
	INCQ(length)
	SHRXQ(length, marks, marks)
	TZCNTQ(marks, marks)
	JEQ(LabelRef("done"))
	ADDQ(marks, length)
	CMPQ(length, U8(blockBytes))
	JGE(LabelRef("done"))

	Label("numberEnd")
	m.refuseExponent(length)
	ADDQ(length, m.end)
	JMP(LabelRef("other"))
}

func (m *matcher) finish() {
	Label("done")
	Store(m.count, m.shape.Field("members").Len())
	Store(m.previous, m.shape.Field("previous"))
	Store(m.i, ReturnIndex(0))
	VZEROUPPER()
	RET()

	Comment("Go on in the copy of the last block.")
	for move := 1; move <= m.moves; move++ {
		Label(fmt.Sprint("move", move))
		MOVQ(m.tail, m.text)
		MOVQ(U64(math.MaxInt64), m.lastBlock)
		JMP(LabelRef(fmt.Sprint("moved", move)))
	}
}
