package jsonscan

import "golang.org/x/sys/cpu"

//go:generate go run -C generate . -out match_amd64.s

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// match is matchPortably, but that it may stop sooner: at a long lead, a \u escape, an exponent or a very long number.
func (s *Shape) match(i int) int {
	if !hasAVX2 || len(s.text) < blockBytes {
		return s.matchPortably(i)
	}
	return matchAVX2(s, i)
}

// matchAVX2 needs s.text to hold at least one block.
//
//go:noescape
func matchAVX2(s *Shape, i int) int
