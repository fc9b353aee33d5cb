package deploy_test

import "testing"

func TestOwnedSequencesSurviveADump(t *testing.T) {
	s := start(t)
	s.Exec(`CREATE ROLE ann;
		CREATE TABLE t (id serial, ticket int, spare int);
		ALTER SEQUENCE t_id_seq INCREMENT BY 10;
		CREATE SEQUENCE tickets OWNED BY t.ticket;
		CREATE SEQUENCE loose;
		ALTER TABLE t OWNER TO ann`)
	applied, run := start(t), start(t)
	s.CheckDump(applied.Server, nil, nil)
	for _, statement := range s.Dump() {
		run.Exec(statement)
	}
	for _, restored := range []site{applied, run} {
		restored.expect("SELECT pg_get_serial_sequence('t', 'id'), pg_get_serial_sequence('t', 'ticket')", "public.t_id_seq|public.tickets")
		restored.Exec("DROP TABLE t")
		restored.expect("SELECT sequencename FROM pg_sequences", "loose")
	}
}

func TestOwnedByIsDeployed(t *testing.T) {
	const objects = "CREATE TABLE t (a int, b int); CREATE SEQUENCE s;"
	const owned = "SELECT attname FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 AND pg_get_serial_sequence('t', attname) IS NOT NULL"
	s := start(t)
	s.apply(file(objects))
	s.expectActions(s.apply(file("ALTER SEQUENCE s OWNED BY t.a;"+objects)), "change sequence s")
	s.expect(owned, "a")
	s.apply(file(objects + "ALTER SEQUENCE s OWNED BY t.b"))
	s.expect(owned, "b")
	s.expectActions(s.plan(file(objects)), "")
	s.fails("APPLY "+file(objects+"ALTER SEQUENCE s OWNED BY NONE"), "0A000", "ALTER")
}
