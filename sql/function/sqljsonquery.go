package function

import (
	"bytes"
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/jsonpath/eval"
	"github.com/weirdb/weir/sql/numeric"
)

// A JSONQueryKind is one of the SQL/JSON query functions. Its entry's arguments are those that the constants below name.
type JSONQueryKind uint8

// The kinds.
const (
	JSONExists JSONQueryKind = iota
	JSONValue
	JSONQuery
)

func (k JSONQueryKind) String() string {
	return [...]string{"JSON_EXISTS", "JSON_VALUE", "JSON_QUERY"}[k]
}

const jsonQueryParameters = "(jsonb,jsonpath,int4,text,any...)"

// ID returns the entry's stable name.
func (k JSONQueryKind) ID() string { return strings.ToLower(k.String()) + " of" + jsonQueryParameters }

// JSONOutcome takes the same arguments, and says which clause applies: "EMPTY", "ERROR", or NULL for neither.
const JSONOutcome = "json outcome of" + jsonQueryParameters

const (
	documentArg = iota
	pathArg
	clausesArg // JSONClauses.Word
	columnArg  // the name of a column of JSON_TABLE, or ""
	// The values of ON EMPTY and ON ERROR have the result's type, or else are jsonb that is converted when it is needed.
	onEmptyArg
	onErrorArg
	passingArg // each variable's name, then its value
)

// A JSONBehavior is what ON EMPTY or ON ERROR asks for.
type JSONBehavior uint8

// The behaviors.
const (
	BehaviorNull JSONBehavior = iota
	BehaviorError
	BehaviorTrue
	BehaviorFalse
	BehaviorUnknown
	BehaviorEmptyArray
	BehaviorEmptyObject
	BehaviorDefault
)

func (b JSONBehavior) String() string {
	return [...]string{"NULL", "ERROR", "TRUE", "FALSE", "UNKNOWN", "EMPTY ARRAY", "EMPTY OBJECT", "DEFAULT"}[b]
}

// A JSONWrapper says when JSON_QUERY puts its items in an array.
type JSONWrapper uint8

// The wrappers.
const (
	NoWrapper JSONWrapper = iota
	ConditionalWrapper
	UnconditionalWrapper
)

// JSONClauses holds what is written in a call of a query function besides expressions.
type JSONClauses struct {
	Kind             JSONQueryKind
	OnEmpty, OnError JSONBehavior
	Wrapper          JSONWrapper
	OmitQuotes       bool
}

// Word returns the clauses as plans store them, with four bits for each.
func (q JSONClauses) Word() int64 {
	return int64(q.Kind) | int64(q.OnEmpty)<<4 | int64(q.OnError)<<8 | int64(q.Wrapper)<<12 | boolWord(q.OmitQuotes)<<16
}

// JSONClausesOf undoes Word.
func JSONClausesOf(w int64) JSONClauses {
	return JSONClauses{JSONQueryKind(w & 15), JSONBehavior(w >> 4 & 15), JSONBehavior(w >> 8 & 15), JSONWrapper(w >> 12 & 15), w>>16 != 0}
}

func init() {
	prototype := strings.NewReplacer("any...", "variadic any").Replace
	for _, kind := range []JSONQueryKind{JSONExists, JSONValue, JSONQuery} {
		register("", def(prototype(kind.ID())+" any", values(runJSONQuery)).lax().zoned().filling())
	}
	register("", def(prototype(JSONOutcome)+" text", values(jsonOutcome)).lax().zoned().fillingTypeOf(onErrorArg))
}

// passingVariables are the names and values of PASSING. A value is converted when a path asks for it.
type passingVariables struct {
	types []sql.Type
	args  []sql.Value
}

func (v *passingVariables) Documents() int { return len(v.args) / 2 }

func (v *passingVariables) Variable(name []byte) (eval.Item, json.Binary, int, error) {
	for i := 0; i < len(v.args); i += 2 {
		if bytes.Equal(v.args[i].Bytes, name) {
			it, err := itemOf(v.types[i+1], v.args[i+1])
			return it, it.Value, i/2 + 1, err
		}
	}
	return eval.Item{}, nil, 0, nil
}

// IsJSONPathType reports whether PASSING takes a value of type t as it is. It makes jsonb of any other.
func IsJSONPathType(t sql.Type) bool {
	switch t.Kind {
	case sql.Bool, sql.Int2, sql.Int4, sql.Int8, sql.Float4, sql.Float8, sql.Numeric, sql.JSONB,
		sql.Date, sql.Time, sql.Timetz, sql.Timestamp, sql.Timestamptz:
		return !t.Array && !t.IsDomain()
	default:
		return t.Category() == sql.StringCategory
	}
}

func itemOf(t sql.Type, v sql.Value) (it eval.Item, err error) {
	if v.Null {
		return eval.Item{Value: json.NullValue}, nil
	}
	const number = byte(json.Number)
	switch t.Kind {
	case sql.JSONB:
		it.Value = v.Bytes
	case sql.Bool:
		it.Value = json.BoolOf(v.Word != 0)
	case sql.Int2, sql.Int4, sql.Int8:
		it.Value = numeric.AppendInt([]byte{number}, v.Word)
	case sql.Float4, sql.Float8:
		it.Value = numeric.AppendFloat([]byte{number}, sql.WordFloat(v.Word), t.Kind)
	case sql.Numeric:
		it.Value = append([]byte{number}, v.Bytes...)
	case sql.Text, sql.Varchar:
		it.Value = json.AppendString(nil, v.Bytes)
	case sql.Date, sql.Time, sql.Timetz, sql.Timestamp, sql.Timestamptz:
		it = eval.DatetimeOf(t.Kind, v).Item()
	default:
		err = sql.Errorf(sql.InvalidParameterValue, "could not convert value of type %s to jsonpath", t.Base())
	}
	return it, err
}

// passingStateOf returns the state of a call whose arguments from a position on are those of PASSING.
func passingStateOf(c *Call, args []sql.Value, first int) *pathState {
	s := pathStateOf(c, true)
	s.passing, s.Variables = passingVariables{c.Types[first:], args[first:]}, &s.passing
	return s
}

// find is Query for a stored path. NaN and the infinities, which only a variable can bring in, become strings, as in to_jsonb.
func (s *pathState) find(path, document sql.Value, silent bool) (items []eval.Item, failed bool, err error) {
	compiled, err := s.compile(path.Bytes)
	if err != nil {
		return nil, false, err
	}
	items, failed, err = s.Query(compiled, document.Bytes, silent)
	for i, it := range items {
		if it.Kind() == json.Number && numeric.ClassOf(it.Value.Scalar()) != numeric.Finite {
			items[i].Value = json.AppendString(nil, it.Value.AppendText(nil))
		}
	}
	return items, failed, err
}

// A jsonQuery is one row's call of a query function.
type jsonQuery struct {
	*pathState
	JSONClauses
	call   *Call
	args   []sql.Value
	result sql.Type
}

// The clauses that can apply, as they follow ON.
const (
	noClause    = ""
	emptyClause = "EMPTY"
	errorClause = "ERROR"
)

func newJSONQuery(c *Call, args []sql.Value, result sql.Type) jsonQuery {
	return jsonQuery{passingStateOf(c, args, passingArg), JSONClausesOf(args[clausesArg].Word), c, args, result}
}

func runJSONQuery(c *Call, args []sql.Value) (sql.Value, error) {
	q := newJSONQuery(c, args, c.Type)
	switch v, clause, err := q.run(); {
	case err != nil, clause == noClause:
		return v, err
	case clause == errorClause:
		return q.fallBack(clause, q.OnError, onErrorArg)
	case q.OnEmpty != BehaviorError:
		return q.fallBack(clause, q.OnEmpty, onEmptyArg)
	case q.column() != "":
		return v, sql.Errorf(sql.NoJSONItem, `no SQL/JSON item found for specified path of column "%s"`, q.column())
	default:
		return v, sql.Errorf(sql.NoJSONItem, "no SQL/JSON item found for specified path")
	}
}

func jsonOutcome(c *Call, args []sql.Value) (sql.Value, error) {
	_, clause, err := newJSONQuery(c, args, c.Types[onErrorArg]).run()
	return sql.Value{Null: clause == noClause, Bytes: []byte(clause)}, err
}

func (q jsonQuery) column() string { return string(q.args[columnArg].Bytes) }

func (q jsonQuery) isSilent() bool { return q.OnError != BehaviorError }

// run returns the function's value, or the clause that must give it.
func (q jsonQuery) run() (v sql.Value, clause string, err error) {
	switch {
	case q.args[documentArg].Null && q.column() != "": // a nested path has no row
		return sql.Null, noClause, nil
	case q.args[documentArg].Null, q.args[pathArg].Null:
		return q.catch(sql.Null, nil)
	case q.Kind == JSONExists:
		return q.exists()
	}
	items, failed, err := q.find(q.args[pathArg], q.args[documentArg], q.isSilent())
	switch {
	case err != nil, failed:
		return v, errorClause, err
	case len(items) == 0:
		return v, emptyClause, nil
	case q.Kind == JSONValue:
		return q.catch(q.scalar(items))
	default:
		return q.catch(q.document(items))
	}
}

// catch holds a result to its domains, and leaves an error of the data to ON ERROR.
func (q jsonQuery) catch(v sql.Value, err error) (sql.Value, string, error) {
	if err == nil {
		err = q.checkDomains(q.call, q.result, v)
	}
	if q.isSilent() && isDataError(err) {
		return v, errorClause, nil
	}
	return v, noClause, err
}

func (q jsonQuery) exists() (sql.Value, string, error) {
	path, err := q.compile(q.args[pathArg].Bytes)
	if err != nil {
		return sql.Null, noClause, err
	}
	switch found, failed, err := q.Exists(path, q.args[documentArg].Bytes, q.isSilent()); {
	case err != nil, failed:
		return sql.Null, errorClause, err
	case q.result.Is(sql.Bool), q.result.Is(sql.Int4):
		return q.catch(sql.BoolValue(found), nil)
	default:
		return q.catch(q.convert(json.BoolOf(found)))
	}
}

// place says where a path is written.
func (q jsonQuery) place() string {
	if q.column() != "" {
		return `for column "` + q.column() + `"`
	}
	return "in " + q.Kind.String()
}

// scalar is the result of JSON_VALUE.
func (q jsonQuery) scalar(items []eval.Item) (sql.Value, error) {
	const message = "JSON path expression %s must return single scalar item"
	it := items[0]
	switch {
	case len(items) > 1:
		return sql.Null, sql.Errorf(sql.MoreThanOneJSONItem, message, q.place())
	case !it.Value.Kind().IsScalar():
		return sql.Null, sql.Errorf(sql.JSONScalarRequired, message, q.place())
	case it.Kind() == json.Null:
		return sql.Null, nil
	case (q.result.Is(sql.JSON) || q.result.Is(sql.JSONB)) && !q.result.IsDomain():
		return q.populating().document(q.result, it.Value)
	case it.Kind() == json.String, isConstrained(q.result):
		return q.convert(it.Value)
	case it.Kind() == json.Number:
		q.text = it.Value.AppendText(q.text[:0])
	case it.Kind() == json.Bool:
		q.text = codec.AppendText(q.text[:0], sql.Bool.Type(), sql.WordValue(int64(it.Value.Scalar()[0])), nil)
	case q.result.Category() == sql.StringCategory:
		q.text = q.call.appendText(q.text[:0], it.Datetime.Kind.Type(), it.Datetime.Value())
	default:
		q.text = codec.AppendText(q.text[:0], it.Datetime.Kind.Type(), it.Datetime.Value(), q.Zone)
	}
	return q.parse(q.call, q.result, q.text)
}

// isConstrained reports whether t is a domain with a constraint. PostgreSQL gives such a type an item as JSON spells it, and any other as SQL does.
func isConstrained(t sql.Type) bool {
	d := t.Domain()
	return d != nil && (d.NotNull != "" || len(d.Checks) > 0 || isConstrained(d.Base))
}

// document is the result of JSON_QUERY.
func (q jsonQuery) document(items []eval.Item) (sql.Value, error) {
	switch {
	case len(items) == 1 && q.Wrapper != UnconditionalWrapper:
		return q.convert(items[0].Value)
	case q.Wrapper == NoWrapper:
		return sql.Null, sql.Errorf(sql.MoreThanOneJSONItem, "JSON path expression %s must return single item when no wrapper is requested", q.place()).
			WithHint("Use the WITH WRAPPER clause to wrap SQL/JSON items into an array.")
	}
	wrapped, err := json.AppendContainer(q.Meter, nil, json.Array, eval.Elements(items))
	if err != nil {
		return sql.Null, err
	}
	return q.convert(wrapped)
}

func (q jsonQuery) populating() populating[json.Binary] {
	return populating[json.Binary]{&q.populator, q.call}
}

// convert gives a jsonb value the result's type. Unless quotes are omitted, a string keeps them.
func (q jsonQuery) convert(b json.Binary) (sql.Value, error) {
	omitQuotes := q.OmitQuotes || q.Kind == JSONValue
	switch {
	case omitQuotes && b.Kind() == json.String:
		return q.parse(q.call, q.result, b.Scalar())
	case omitQuotes:
	case q.result.Is(sql.JSONB):
		return sql.Value{Bytes: b}, nil
	case q.result.Array:
		return q.populating().array(q.result, b, "")
	case q.result.Is(sql.Record):
		return q.populating().record(q.result, b, sql.Null)
	}
	q.text = b.AppendMetered(q.Meter, q.text[:0])
	if len(q.text) > MaxValueBytes {
		return sql.Null, ErrTooLarge
	}
	return q.parse(q.call, q.result, q.text)
}

// fallBack returns the value of ON EMPTY or ON ERROR, which is an argument.
func (q jsonQuery) fallBack(clause string, behavior JSONBehavior, arg int) (v sql.Value, err error) {
	v = q.args[arg]
	if !v.Null && q.call.Types[arg].Is(sql.JSONB) && !q.result.Is(sql.JSONB) {
		v, err = q.convert(v.Bytes)
	}
	if err == nil {
		err = q.checkDomains(q.call, q.result, v)
	}
	if q.isSilent() && isDataError(err) {
		err = sql.Errorf(sql.DatatypeMismatch, "could not coerce ON %s expression (%s) to the RETURNING type", clause, behavior).WithDetail("%s", err)
	}
	return v, err
}
