package function

import (
	"crypto/rand"
	"runtime"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/record"
)

func init() {
	for _, name := range []string{"current_user", "getpgusername"} {
		register("Session", def(name+"() name", sessionName(Session.User)).stable())
	}
	register("Session",
		def("session_user() name", sessionName(sessionUser)).stable(),
		def("current_database() name", sessionName(Session.Database)).stable(),
		def("current_schema() name", fromSession(currentSchema)).stable(),
		def("current_schemas(bool) name[]", fromSession(currentSchemas)).stable(),
		def("pg_client_encoding() name", sessionName(func(Session) string { return encodingName })).stable(),
		def("pg_backend_pid() int4", fromSession(func(s Session, _ []sql.Value) (int64, error) { return int64(s.BackendPID()), nil })).stable(),
		def("current_setting(text) text", fromSession(currentSetting)).stable(),
		def("current_setting(text, bool) text", fromSession(currentSetting)).stable(),
		def("set_config(text, text, bool) text", fromSession(setConfig)).volatile(),
		def("version() text", fromSession(version)).stable(),
	)
	register("Sequences",
		def("nextval(regclass) int8", fromSequences(func(s Sequences, a []sql.Value) (int64, error) { return s.Next(uint32(a[0].Word)) })).volatile(),
		def("currval(regclass) int8", fromSequences(func(s Sequences, a []sql.Value) (int64, error) { return s.Current(uint32(a[0].Word)) })).volatile(),
		def("lastval() int8", fromSequences(func(s Sequences, _ []sql.Value) (int64, error) { return s.Last() })).volatile(),
		def("setval(regclass, int8) int8", fromSequences(setValue)).volatile(),
		def("setval(regclass, int8, bool) int8", fromSequences(setValue)).volatile(),
	)
	register("", def(SequencePosition+"(regclass) record", values(sequencePosition)).volatile())
	register("Random values", def("gen_random_uuid() uuid", call0(randomUUID)).volatile().safe())
}

var errNoSession = sql.Unsupported("a function of the session outside a client's statement")

func fromSession[R datum](f func(Session, []sql.Value) (R, error)) kernel {
	return values(func(c *Call, args []sql.Value) (r R, _ error) {
		if c.Env.Session == nil {
			return r, errNoSession
		}
		return f(c.Env.Session, args)
	})
}

func fromSequences(f func(Sequences, []sql.Value) (int64, error)) kernel {
	return values(func(c *Call, args []sql.Value) (int64, error) {
		if c.Env.Sequences == nil {
			return 0, errNoSession
		}
		return f(c.Env.Sequences, args)
	})
}

func sessionName(name func(Session) string) kernel {
	return fromSession(func(s Session, _ []sql.Value) ([]byte, error) { return []byte(name(s)), nil })
}

// sessionUser is the role that logged in, which SET ROLE leaves alone.
func sessionUser(s Session) string {
	name, _ := s.Setting("session_authorization")
	return name
}

func currentSchema(s Session, _ []sql.Value) ([]byte, error) {
	if path := s.SearchPath(); len(path) > 0 {
		return []byte(path[0]), nil
	}
	return nil, errNull
}

func currentSchemas(s Session, args []sql.Value) ([]byte, error) {
	var schemas []sql.Value
	if args[0].Word != 0 && s.TempSchema() != "" && !slices.Contains(s.SearchPath(), s.TempSchema()) {
		schemas = append(schemas, sql.TextValue(s.TempSchema()))
	}
	if args[0].Word != 0 && !slices.Contains(s.SearchPath(), "pg_catalog") {
		schemas = append(schemas, sql.TextValue("pg_catalog"))
	}
	for _, name := range s.SearchPath() {
		schemas = append(schemas, sql.TextValue(name))
	}
	return array.Build(nil, sql.Name.Type(), schemas...), nil
}

func currentSetting(s Session, args []sql.Value) ([]byte, error) {
	switch value, ok := s.Setting(string(args[0].Bytes)); {
	case ok:
		return []byte(value), nil
	case len(args) > 1 && args[1].Word != 0:
		return nil, errNull
	default:
		return nil, MissingSetting(string(args[0].Bytes))
	}
}

func setConfig(s Session, args []sql.Value) ([]byte, error) {
	if err := s.Set(string(args[0].Bytes), string(args[1].Bytes), args[2].Word != 0); err != nil {
		return nil, err
	}
	return currentSetting(s, args[:1])
}

// version begins as PostgreSQL's does, since clients read the number from it.
func version(s Session, _ []sql.Value) ([]byte, error) {
	number, _ := s.Setting("server_version")
	return []byte("PostgreSQL " + number + " on " + runtime.GOARCH + "-" + runtime.GOOS + ", Weir"), nil
}

func setValue(s Sequences, args []sql.Value) (int64, error) {
	return args[1].Word, s.Set(uint32(args[0].Word), args[1].Word, len(args) < 3 || args[2].Word != 0)
}

// SequencePosition names the entry that stands for a sequence in FROM. Its record has the fields last_value and is_called.
const SequencePosition = "position of"

func sequencePosition(c *Call, args []sql.Value) ([]byte, error) {
	if c.Env.Sequences == nil {
		return nil, errNoSession
	}
	value, called, err := c.Env.Sequences.Position(uint32(args[0].Word))
	fields := record.AppendField(c.Buffer(), []byte("last_value"), sql.Int8.Type(), sql.WordValue(value))
	return record.AppendField(fields, []byte("is_called"), sql.Bool.Type(), sql.BoolValue(called)), err
}

func randomUUID(c *Call) ([]byte, error) {
	id := append(c.Buffer(), make([]byte, 16)...)
	_, _ = rand.Read(id) // it never fails
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return id, nil
}
