package evolve_test

import "testing"

func TestAWriteOutlastsAChangeOfGrantsOrComment(t *testing.T) {
	w := start(t)
	other := w.Connect()
	w.Exec("CREATE TABLE t (id int PRIMARY KEY); CREATE ROLE r")
	for ending, want := range map[string][]string{
		"INSERT INTO t SELECT max(id) + 1 FROM t": {"1", "2"},
		"ALTER TABLE t ADD CHECK (id > 0)":        {"1"},
		"SELECT 1":                                {"1"},
	} {
		for _, change := range []string{"GRANT SELECT ON t TO r", "REVOKE SELECT ON t FROM r", "COMMENT ON TABLE t IS '" + ending + "'"} {
			w.Exec("TRUNCATE t")
			w.Exec("BEGIN; INSERT INTO t VALUES (1)")
			w.execOn(other, change)
			w.Exec(ending)
			w.Exec("COMMIT")
			w.expect("TABLE t ORDER BY 1", want...)
		}
	}
}

func TestAWriteDoesNotOutlastANewConstraint(t *testing.T) {
	w := start(t)
	w.Exec("CREATE TABLE t (id int PRIMARY KEY)")
	w.Exec("BEGIN; INSERT INTO t VALUES (-1)")
	w.execOn(w.Connect(), "COMMENT ON TABLE t IS 'positive'; ALTER TABLE t ADD CHECK (id > 0)")
	w.refuses("COMMIT", "40001")
	w.expect("TABLE t")
}
