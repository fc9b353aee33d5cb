package function

import (
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/json"
)

// These functions make records of JSON objects. For one that has a column
// definition list, the binder gives the call the STRUCT of those columns as its type.
func init() {
	jsonType[json.Text]("json").registerRecords("(base anyelement, from_json J, use_json_as_text bool=false) ")
	jsonType[json.Binary]("jsonb").registerRecords("(anyelement, J) ")
	register(jsonSection, def("jsonb_populate_record_valid(anyelement, jsonb) bool", values(canPopulateRecord)).lax().zoned().fillingTypeOf(0))
}

func (j jsonType[D]) registerRecords(parameters string) {
	maker := func(suffix string, takesBase bool) recordMaker[D] {
		return recordMaker[D]{string(j) + suffix, takesBase}
	}
	register(jsonSection,
		j.def("J_populate_record"+parameters+"anyelement", values(maker("_populate_record", true).one)).lax().zoned().filling(),
		j.def("J_populate_recordset"+parameters+"setof anyelement", set(maker("_populate_recordset", true).each)).lax().zoned().filling(),
		j.def("J_to_record(J) record", values(maker("_to_record", false).one)).zoned().filling(),
		j.def("J_to_recordset(J) setof record", set(maker("_to_recordset", false).each)).lax().zoned().filling(),
	)
}

// A recordMaker is one of the functions.
type recordMaker[D json.Document[D]] struct {
	name string
	// takesBase says that the document follows a record, which gives the fields that an object lacks.
	takesBase bool
}

// arguments fails unless the type t or the base says which fields a record has.
func (m recordMaker[D]) arguments(t sql.Type, args []sql.Value) (base, document sql.Value, err error) {
	base, document = sql.Null, args[0]
	if m.takesBase {
		base, document = args[0], args[1]
	}
	switch {
	case !t.Is(sql.Record):
		err = sql.Errorf(sql.DatatypeMismatch, "first argument of %s must be a row type", m.name)
	case base.Null && !t.IsComposite():
		err = errNoRowType(m.name)
	}
	return base, document, err
}

func (recordMaker[D]) record(c *Call, t sql.Type, object D, base sql.Value) (v sql.Value, err error) {
	p, fields := populating[D]{stateOf[populator](c), c}, t.Fields()
	if !base.Null && !c.Types[0].IsComposite() {
		if fields, err = fieldsOfAnonymous(base.Bytes, t); err != nil {
			return v, err
		}
	}
	if v, err = p.fields(fields, object, base); err != nil {
		return v, err
	}
	return v, p.checkDomains(c, t, v)
}

func (m recordMaker[D]) one(c *Call, args []sql.Value) (sql.Value, error) {
	base, document, err := m.arguments(c.Type, args)
	if err != nil || document.Null {
		return base, err
	}
	return m.record(c, c.Type, document.Bytes, base)
}

func (m recordMaker[D]) each(c *Call, args []sql.Value, yield rowYield) error {
	base, document, err := m.arguments(c.Type, args)
	if err != nil || document.Null {
		return err
	}
	list := D(document.Bytes)
	if list.Kind() != json.Array {
		return sql.Errorf(sql.InvalidParameterValue, "cannot call %s on a non-array", m.name)
	}
	for _, object := range list.All() {
		if object.Kind() != json.Object {
			return sql.Errorf(sql.InvalidParameterValue, "argument of %s must be an array of objects", m.name)
		}
		v, err := m.record(c, c.Type, object, base)
		if err != nil || !yield(v) {
			return err
		}
	}
	return nil
}

func canPopulateRecord(c *Call, args []sql.Value) (bool, error) {
	m := recordMaker[json.Binary]{"jsonb_populate_record", true}
	base, document, err := m.arguments(c.Types[0], args)
	if err == nil && document.Null && base.Null {
		return false, errNull
	}
	if err != nil || document.Null {
		return true, err
	}
	_, err = m.record(c, c.Types[0], document.Bytes, base)
	if isDataError(err) {
		return false, nil
	}
	return true, err
}

// isDataError reports whether err says that a value does not fit a type: it is a data
// exception, breaks a domain's constraint, or is the syntax error of a jsonpath.
func isDataError(err error) bool {
	if err == nil {
		return false
	}
	code := AsError(err).Code
	return code == sql.SyntaxError || slices.Contains([]sql.Code{sql.DataException[:2], sql.CheckViolation[:2]}, code[:2])
}
