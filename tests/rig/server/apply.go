package server

import (
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// Files returns the list of files that follows APPLY. They are given by name.
func Files(files map[string]string) string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		list = append(list, "FILE "+function.QuoteLiteral(name)+" AS "+function.QuoteLiteral(files[name]))
	}
	return strings.Join(list, ", ")
}

// Changes returns the rows of a plan whose action is not keep.
func Changes(plan []string) []string {
	return slices.DeleteFunc(slices.Clone(plan), func(row string) bool { return strings.HasPrefix(row, "keep|") })
}

// CheckDump fails the test unless the server's dump plans no change, neither here nor on an empty server once it has been applied to that.
// Only that is given the secrets, by their variables. Before it, release is called unless it is nil, to free what two servers cannot share.
func (s *Server) CheckDump(empty *Server, secrets map[string]string, release func()) {
	s.t.Helper()
	dump := strings.Join(s.Dump(), ";\n")
	checkAgrees := func(which string, target *Server) {
		s.t.Helper()
		plan := target.Rows("EXPLAIN APPLY " + Files(map[string]string{"dump.sql": dump}))
		if changes := Changes(plan); len(changes) > 0 || len(plan) == 0 {
			s.t.Errorf("on the %s server, the dump\n%s\nplans\n%s", which, dump, strings.Join(changes, "\n"))
		}
	}
	checkAgrees("dumped", s)
	if release != nil {
		release()
	}
	filled, err := parser.Substitute(dump, secrets)
	if err != nil {
		s.t.Fatal(err)
	}
	empty.Exec("APPLY " + Files(map[string]string{"dump.sql": filled}))
	checkAgrees("restored", empty)
	if again := strings.Join(empty.Dump(), ";\n"); again != dump {
		s.t.Errorf("the dump is\n%s\nand once it has been applied\n%s", dump, again)
	}
}
