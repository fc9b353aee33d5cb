//go:build !amd64

package jsonscan

func (s *Shape) match(i int) int { return s.matchPortably(i) }
