package pgcatalog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql/function"
)

const specificColumns = "specific_catalog, specific_schema, specific_name name; "

// standardRoutineRelations returns those of information_schema that are about functions.
func standardRoutineRelations() []system.Relation {
	return []system.Relation{
		declare(13112, "routines", specificColumns+`routine_catalog, routine_schema, routine_name name;
			routine_type, data_type varchar; routine_body varchar=EXTERNAL; routine_definition varchar; module_catalog, module_schema, module_name name; `+
			udtColumns+typeMeasureColumns+"type_udt_catalog, type_udt_schema, type_udt_name name; "+typeScopeColumns+`=0;
			external_name varchar; external_language varchar=INTERNAL; parameter_style varchar=GENERAL; is_deterministic varchar;
			sql_data_access varchar=MODIFIES; is_null_call, sql_path varchar; schema_level_routine varchar=YES; max_dynamic_result_sets int4;
			is_user_defined_cast, is_implicitly_invocable varchar; security_type varchar=INVOKER;
			to_sql_specific_catalog, to_sql_specific_schema, to_sql_specific_name name; as_locator varchar=NO; created, last_altered timestamptz;
			new_savepoint_level varchar; is_udt_dependent varchar=NO; result_cast_from_data_type, result_cast_as_locator varchar;
			result_cast_char_max_length, result_cast_char_octet_length int4=null; result_cast_char_set_catalog, result_cast_char_set_schema,
			result_cast_char_set_name, result_cast_collation_catalog, result_cast_collation_schema, result_cast_collation_name name;
			result_cast_numeric_precision, result_cast_numeric_precision_radix, result_cast_numeric_scale, result_cast_datetime_precision int4=null;
			result_cast_interval_type varchar; result_cast_interval_precision int4=null; result_cast_type_udt_catalog, result_cast_type_udt_schema,
			result_cast_type_udt_name, result_cast_scope_catalog, result_cast_scope_schema, result_cast_scope_name name;
			result_cast_maximum_cardinality int4=null; result_cast_dtd_identifier name`, routines),
		declare(13137, "parameters", specificColumns+`ordinal_position int4; parameter_mode varchar; is_result, as_locator varchar=NO;
			parameter_name name; data_type varchar; `+typeMeasureColumns+udtColumns+typeScopeColumns+"; parameter_default varchar", parameters),
	}
}

// specificNaming returns the columns that tell a function from its overloads.
func specificNaming(s scan, schema, name string, oid catalog.ID) row {
	return s.naming("specific", schema, name+"_"+decimal(int64(oid)))
}

// valueTypeFacts returns data_type, and the three columns that name the type of a parameter or a result.
func valueTypeFacts(s scan, what string, value catalog.ValueType) row {
	t := value.Type
	if value.RowOf != 0 {
		t, _ = s.Context.Catalog.Get(value.RowOf).AsType()
	}
	if t.Kind == function.Any || function.IsPolymorphic(t) {
		name := function.TypeText(t)
		return merged(s.naming(what, catalog.PostgresSchema, strings.Trim(name, `"`)), row{"data_type": name})
	}
	return merged(typeNaming(s, what, t), row{"data_type": dataType(t)})
}

// callableFunctions returns the users' functions that the role may call.
func callableFunctions(s scan) []*catalog.Object {
	c := s.Context.Catalog
	return slices.DeleteFunc(c.Functions(), func(f *catalog.Object) bool { return !c.Allows(s.Role, f.Access, catalog.Execute) })
}

func routines(s scan) {
	for _, p := range procedures().all {
		r := row{"routine_type": when(p.kind == "f", "FUNCTION")}
		if p.entry != nil {
			r["is_deterministic"], r["is_null_call"] = yesOrNo(p.entry.Volatility == function.Immutable), yesOrNo(p.entry.Strict)
		}
		s.add(merged(specificNaming(s, catalog.PostgresSchema, p.Name, p.oid), s.naming("routine", catalog.PostgresSchema, p.Name),
			valueTypeFacts(s, "type_udt", catalog.ValueType{Type: p.Result}), r))
	}
	for _, f := range callableFunctions(s) {
		r := routineOf(s, f)
		s.add(merged(specificNaming(s, f.Schema, f.Name, f.ID), s.naming("routine", f.Schema, f.Name), valueTypeFacts(s, "type_udt", r.Result), row{
			"routine_type": "FUNCTION", "routine_body": "SQL", "routine_definition": bodyOf(r, f), "external_language": "SQL",
			"is_deterministic": yesOrNo(r.Volatility == "immutable"), "is_null_call": yesOrNo(r.Strict),
		}))
	}
}

var parameterModes = map[catalog.Mode]string{
	catalog.In: "IN", catalog.Variadic: "IN", catalog.InOut: "INOUT", catalog.Out: "OUT", catalog.TableColumn: "OUT",
}

func parameters(s scan) {
	add := func(specific row, i int, p catalog.Parameter, value string) {
		s.add(merged(specific, valueTypeFacts(s, "udt", p.ValueType), row{
			"ordinal_position": i + 1, "dtd_identifier": strconv.Itoa(i + 1), "parameter_mode": parameterModes[p.Mode],
			"parameter_name": orNull(p.Name), "parameter_default": orNull(value),
		}))
	}
	for _, builtin := range procedures().all {
		for i, f := range slices.Concat(builtin.Params, builtin.Columns) {
			p := catalog.Parameter{Name: f.Name, Mode: catalog.In, ValueType: catalog.ValueType{Type: f.Type}}
			if i >= len(builtin.Params) {
				p.Mode = catalog.Out
			}
			add(specificNaming(s, catalog.PostgresSchema, builtin.Name, builtin.oid), i, p, f.Default)
		}
	}
	for _, f := range callableFunctions(s) {
		r := routineOf(s, f)
		for i, p := range r.Parameters {
			add(specificNaming(s, f.Schema, f.Name, f.ID), i, p, r.DefaultOf(p))
		}
	}
}
