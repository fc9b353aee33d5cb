package server

import "strings"

// Dump returns the statements of SHOW CREATE ALL. No name may have a | in it.
func (s *Server) Dump() []string {
	var statements []string
	for _, row := range s.Rows("SHOW CREATE ALL") {
		_, statement, _ := strings.Cut(row, "|")
		statements = append(statements, statement)
	}
	return statements
}
