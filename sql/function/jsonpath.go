package function

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/jsonpath"
	"github.com/weirdb/weir/sql/jsonpath/eval"
)

// Even the entries that refuse to use the time zone are zoned, since .time_tz() of a timestamp with a zone is given in it.
func init() {
	for suffix, useZone := range map[string]pathFunction{"": false, "_tz": true} {
		const parameters = "(target jsonb, path jsonpath, vars jsonb={}, silent bool=false) "
		register(jsonSection,
			def("jsonb_path_exists"+suffix+parameters+"bool", values(useZone.exists)).zoned(),
			def("jsonb_path_match"+suffix+parameters+"bool", values(useZone.match)).zoned(),
			def("jsonb_path_query"+suffix+parameters+"setof jsonb", set(useZone.each)).zoned(),
			def("jsonb_path_query_array"+suffix+parameters+"jsonb", values(useZone.array)).zoned(),
			def("jsonb_path_query_first"+suffix+parameters+"jsonb", values(useZone.first)).zoned(),
		)
	}
	register(jsonSection,
		def("@?(jsonb, jsonpath) bool", values(pathFunction(false).exists)).zoned(),
		def("@@(jsonb, jsonpath) bool", values(pathFunction(false).match)).zoned(),
	)
}

// pathState is what a call that runs paths keeps between rows.
type pathState struct {
	eval.Evaluator
	paths compiledCache[*jsonpath.Path]
	// One of these is the evaluator's Variables.
	object  objectVariables
	passing passingVariables
	// populator serves the SQL/JSON functions.
	populator
}

// pathStateOf returns the call's state, ready to run paths that have no variables.
func pathStateOf(c *Call, useZone bool) *pathState {
	s := stateOf[pathState](c)
	s.Meter, s.Zone, s.UseZone, s.Variables, s.Now = c.Meter, c.Zone(), useZone, nil, 0
	if c.Env != nil && c.Env.Session != nil {
		s.Now = c.Env.Now
	}
	return s
}

// compile parses a path, unless the call has done so before.
func (s *pathState) compile(value []byte) (*jsonpath.Path, error) {
	return s.paths.get(value, func(value []byte) (*jsonpath.Path, error) { return jsonpath.Compile(value, s.Meter) })
}

// objectVariables are the members of the argument "vars".
type objectVariables struct{ json.Binary }

func (v *objectVariables) Variable(name []byte) (eval.Item, json.Binary, int, error) {
	return eval.Item{Value: v.Field(name)}, v.Binary, 1, nil
}

func (*objectVariables) Documents() int { return 1 }

// A pathFunction is true if it may use the time zone. Its methods take a document
// and a path, and then either the variables and whether to be silent, or nothing, as the operators do.
type pathFunction bool

func isSilent(args []sql.Value) bool { return len(args) == 2 || args[3].Word != 0 }

func (useZone pathFunction) prepare(c *Call, args []sql.Value) (*pathState, *jsonpath.Path, error) {
	s := pathStateOf(c, bool(useZone))
	if len(args) > 2 {
		s.object.Binary, s.Variables = args[2].Bytes, &s.object
		if s.object.Kind() != json.Object {
			return nil, nil, sql.Errorf(sql.InvalidParameterValue, `"vars" argument is not an object`).
				WithDetail(`Jsonpath parameters should be encoded as key-value pairs of "vars" object.`)
		}
	}
	path, err := s.compile(args[1].Bytes)
	return s, path, err
}

func (useZone pathFunction) query(c *Call, args []sql.Value) ([]eval.Item, error) {
	s, path, err := useZone.prepare(c, args)
	if err != nil {
		return nil, err
	}
	items, _, err := s.Query(path, args[0].Bytes, isSilent(args))
	return items, err
}

func (useZone pathFunction) exists(c *Call, args []sql.Value) (bool, error) {
	s, path, err := useZone.prepare(c, args)
	if err != nil {
		return false, err
	}
	found, failed, err := s.Exists(path, args[0].Bytes, isSilent(args))
	if failed {
		return false, errNull
	}
	return found, err
}

func (useZone pathFunction) match(c *Call, args []sql.Value) (bool, error) {
	switch items, err := useZone.query(c, args); {
	case err != nil:
		return false, err
	case len(items) == 1 && items[0].Kind() == json.Bool:
		return items[0].Value.Scalar()[0] != 0, nil
	case len(items) == 1 && items[0].Kind() == json.Null, isSilent(args):
		return false, errNull
	default:
		return false, sql.Errorf(sql.SingletonJSONItemRequired, "single boolean result is expected")
	}
}

func (useZone pathFunction) each(c *Call, args []sql.Value, yield rowYield) error {
	items, err := useZone.query(c, args)
	if err != nil {
		return err
	}
	row := make([]sql.Value, 1)
	for _, it := range items {
		row[0].Bytes = it.Value
		if !yield(row...) {
			break
		}
	}
	return nil
}

func (useZone pathFunction) array(c *Call, args []sql.Value) ([]byte, error) {
	items, err := useZone.query(c, args)
	if err != nil {
		return nil, err
	}
	return json.AppendContainer(c.Meter, c.Buffer(), json.Array, eval.Elements(items))
}

func (useZone pathFunction) first(c *Call, args []sql.Value) ([]byte, error) {
	switch items, err := useZone.query(c, args); {
	case err != nil:
		return nil, err
	case len(items) == 0:
		return nil, errNull
	default:
		return items[0].Value, nil
	}
}
