//go:build !amd64

package jsonscan

func plainEnd(b []byte, i int) int { return plainEndByWords(b, i) }
