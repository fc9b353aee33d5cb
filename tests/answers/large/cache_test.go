package large

import "testing"

// Each scan leaves the table's columns in the cache for the next.
func TestScansSeeEveryKindOfChange(t *testing.T) {
	t.Parallel()
	s := start(t, 2)
	for _, step := range []struct{ change, query, want string }{
		{"SELECT 1", "SELECT count(*), sum(id) FROM fact", "60000|1800030000"},
		{"DELETE FROM fact WHERE id = 30000", "SELECT count(*), sum(id) FROM fact", "59999|1800000000"},
		{"UPDATE fact SET dim = 1", "SELECT sum(dim) FROM fact", "59999"},
		{"UPDATE fact SET dim = 2 WHERE id % 10000 = 1", "SELECT sum(dim) FROM fact", "60005"},
		{"ALTER TABLE fact ADD extra int", "SELECT count(extra), sum(dim) FROM fact", "0|60005"},
		{"ALTER TABLE fact ALTER dim TYPE bigint", "SELECT sum(dim * 3000000000) FROM fact", "180015000000000"},
		{"TRUNCATE fact", "SELECT count(*), sum(id) FROM fact", "0|NULL"},
	} {
		s.Exec(step.change)
		expectRows(t, step.change, s.Rows(step.query), []string{step.want})
		s.Exec("CHECKPOINT")
		for range 2 {
			expectRows(t, step.change+" and a checkpoint", s.Rows(step.query), []string{step.want})
		}
	}
}
