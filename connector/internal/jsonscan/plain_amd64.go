package jsonscan

// plainEnd gives the answer of plainEndByWords. i is at most len(b).
func plainEnd(b []byte, i int) int {
	if len(b) < blockBytes {
		return plainEndByWords(b, i)
	}
	return plainEndByBlocks(b, i)
}

// plainEndByBlocks needs b to hold at least one block. It uses SSE2, which every amd64 processor has.
//
//go:noescape
func plainEndByBlocks(b []byte, i int) int
