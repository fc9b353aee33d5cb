package pgcatalog

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
)

const (
	tableColumns      = "table_catalog, table_schema, table_name name; "
	constraintColumns = "constraint_catalog, constraint_schema, constraint_name name; "
	grantColumns      = "grantor, grantee name; " + tableColumns + "privilege_type varchar; is_grantable, with_hierarchy varchar=NO"
)

func informationRelations() []system.Relation {
	list := []system.Relation{
		declare(13100, "schemata", `catalog_name, schema_name, schema_owner, default_character_set_catalog, default_character_set_schema,
			default_character_set_name name; sql_path varchar`, schemata),
		declare(13101, "tables", tableColumns+`table_type varchar; self_referencing_column_name name; reference_generation varchar;
			user_defined_type_catalog, user_defined_type_schema, user_defined_type_name name; is_insertable_into varchar; is_typed varchar=NO;
			commit_action varchar`, tables),
		declare(13102, "columns", tableColumns+`column_name name; ordinal_position int4; column_default, is_nullable, data_type varchar;
			character_maximum_length, character_octet_length, numeric_precision, numeric_precision_radix, numeric_scale, datetime_precision int4=null;
			interval_type varchar; interval_precision int4=null; character_set_catalog, character_set_schema, character_set_name, collation_catalog,
			collation_schema, collation_name, domain_catalog, domain_schema, domain_name, udt_catalog name; udt_schema name=pg_catalog; udt_name,
			scope_catalog, scope_schema, scope_name name; maximum_cardinality int4=null; dtd_identifier name; is_self_referencing varchar=NO;
			is_identity, identity_generation, identity_start, identity_increment, identity_maximum, identity_minimum varchar; identity_cycle varchar=NO;
			is_generated varchar=NEVER; generation_expression, is_updatable varchar`, columns),
		declare(13103, "views", tableColumns+`view_definition, check_option, is_updatable, is_insertable_into varchar;
			is_trigger_updatable, is_trigger_deletable, is_trigger_insertable_into varchar=NO`, views),
		declare(13104, "table_constraints", constraintColumns+tableColumns+`constraint_type varchar; is_deferrable, initially_deferred varchar=NO;
			enforced varchar=YES; nulls_distinct varchar`, tableConstraints),
		declare(13105, "key_column_usage", constraintColumns+tableColumns+"column_name name; ordinal_position int4; position_in_unique_constraint int4=null", keyColumns),
		declare(13106, "constraint_column_usage", tableColumns+"column_name, constraint_catalog, constraint_schema, constraint_name name", constrainedColumns),
		declare(13107, "check_constraints", constraintColumns+"check_clause varchar", checks),
		declare(13108, "referential_constraints", constraintColumns+`unique_constraint_catalog, unique_constraint_schema, unique_constraint_name name;
			match_option, update_rule, delete_rule varchar`, func(scan) {}),
		declare(13109, "sequences", `sequence_catalog, sequence_schema, sequence_name name; data_type varchar; numeric_precision int4;
			numeric_precision_radix int4=2; numeric_scale int4; start_value, minimum_value, maximum_value, increment, cycle_option varchar`, standardSequences),
		declare(13110, "table_privileges", grantColumns, grants),
		declare(13111, "role_table_grants", grantColumns, grants),
	}
	list = slices.Concat(list, standardTypeRelations(), standardRoutineRelations())
	for i := range list {
		list[i].Schema = catalog.InformationSchema
	}
	return list
}

func yesOrNo(b bool) string { return map[bool]string{true: "YES", false: "NO"}[b] }

// merged returns the columns of all its parts.
func merged(parts ...row) row {
	r := row{}
	for _, part := range parts {
		maps.Copy(r, part)
	}
	return r
}

// naming returns the three columns that name a table or the like.
func (s scan) naming(what, schema, name string) row {
	return row{what + "_catalog": s.database(), what + "_schema": schema, what + "_name": name}
}

func (s scan) table(o *catalog.Object) row { return s.naming("table", o.Schema, o.Name) }

// mayUse reports whether the role has any privilege on an object. The standard shows it only those.
func (s scan) mayUse(a catalog.Access) bool {
	return s.Catalog.Owns(s.Role, a) || slices.ContainsFunc(a.Grants, func(g catalog.Grant) bool { return s.Catalog.Allows(s.Role, a, g.Privilege) })
}

// shows reports whether the role may use an object, and that is not another session's.
func (s scan) shows(o *catalog.Object) bool { return s.mayUse(o.Access) && !s.isOthers(o) }

// isOthers reports whether an object is a temporary one of another session.
func (s scan) isOthers(o *catalog.Object) bool {
	return o.IsTemporary() && o.Schema != s.Env.Session.TempSchema()
}

// tableTypes includes materialized views, which PostgreSQL leaves out: they are
// what a dashboard's table picker is there to find.
var tableTypes = map[catalog.Kind]string{
	catalog.Table: "BASE TABLE", catalog.System: "BASE TABLE", catalog.View: "VIEW", catalog.Source: "FOREIGN", catalog.MaterializedView: "MATERIALIZED VIEW",
}

func (s scan) usableTables() []*class {
	return slices.DeleteFunc(slices.Clone(s.classes), func(c *class) bool { return tableTypes[c.Kind] == "" || !s.shows(c.Object) })
}

func (s scan) usableConstraints() []*constraint {
	return slices.DeleteFunc(slices.Clone(s.constraints), func(c *constraint) bool { return !s.shows(c.table) })
}

// writableColumns says of each of a relation's columns whether statements can write it.
func (s scan) writableColumns(c *class) []bool {
	table, writable := c.Object, slices.Repeat([]bool{true}, len(c.Columns))
	if c.Kind == catalog.View {
		p := planner.Planner{Catalog: names.Resolver{Catalog: s.Context.Catalog, System: s.Registry, Role: s.Role}, Env: s.Env}
		if beneath, positions, err := p.Beneath(c.Object); err == nil {
			table = beneath
			for i, position := range positions {
				writable[i] = position >= 0
			}
		}
	}
	if !table.IsWritten() {
		clear(writable)
	}
	return writable
}

func (s scan) isWritable(c *class) string {
	return yesOrNo(slices.Contains(s.writableColumns(c), true))
}

func schemata(s scan) {
	for _, schema := range s.schemas() {
		if s.mayUse(schema.Access) {
			s.add(row{"catalog_name": s.database(), "schema_name": schema.Name, "schema_owner": schema.Owner})
		}
	}
}

func tables(s scan) {
	for _, c := range s.usableTables() {
		r := row{"table_type": tableTypes[c.Kind], "is_insertable_into": s.isWritable(c)}
		if c.IsTemporary() {
			r["table_type"] = "LOCAL TEMPORARY"
		}
		s.add(merged(s.table(c.Object), r))
	}
}

func views(s scan) {
	for _, c := range s.usableTables() {
		if c.Kind == catalog.View {
			check := strings.ToUpper(cmp.Or(c.Options[catalog.OptionCheck], "none"))
			writable := s.isWritable(c)
			s.add(merged(s.table(c.Object), row{
				"view_definition": s.viewDefinition(c.Object), "check_option": check, "is_updatable": writable, "is_insertable_into": writable,
			}))
		}
	}
}

func columns(s scan) {
	for _, c := range s.usableTables() {
		writable := s.writableColumns(c)
		for _, a := range c.attributes() {
			if !a.Hidden {
				s.add(merged(s.table(c.Object), columnTypeFacts(s, a.Type), s.generation(c, a), row{
					"column_name": a.Name, "ordinal_position": a.number, "is_nullable": yesOrNo(!a.NotNull && !refusesNull(a.Type)),
					"dtd_identifier": strconv.Itoa(a.number), "is_identity": yesOrNo(a.Identity != ""), "is_updatable": yesOrNo(writable[a.number-1]),
				}))
			}
		}
	}
}

// generation says where a column's value comes from.
func (s scan) generation(c *class, a attribute) row {
	switch {
	case a.isGenerated():
		return row{"is_generated": "ALWAYS", "generation_expression": a.DefaultText}
	case a.Identity == "":
		return row{"column_default": orNull(columnExpression(s, c, a))}
	}
	r := row{"identity_generation": strings.ToUpper(a.Identity)}
	for sequence := range s.each(catalog.Sequence) {
		if n := sequence.Counter; sequence.On == c.ID && n.Column == a.number-1 {
			maps.Copy(r, row{
				"identity_start": decimal(n.Start), "identity_increment": decimal(n.Increment),
				"identity_maximum": decimal(n.Max), "identity_minimum": decimal(n.Min), "identity_cycle": yesOrNo(n.Cycle),
			})
		}
	}
	return r
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

var binaryPrecisions = map[sql.Kind]int{sql.Int2: 16, sql.Int4: 32, sql.Int8: 64, sql.Float4: 24, sql.Float8: 53}

func typeFacts(t sql.Type) row {
	r := row{"data_type": dataType(t)}
	switch {
	case t.Array, t.Definition() != nil:
	case binaryPrecisions[t.Kind] != 0:
		r["numeric_precision"], r["numeric_precision_radix"] = binaryPrecisions[t.Kind], 2
		r["numeric_scale"] = when(t.Kind != sql.Float4 && t.Kind != sql.Float8, 0)
	case t.Kind == sql.Numeric:
		precision, scale, declared := t.PrecisionScale()
		r["numeric_precision"], r["numeric_precision_radix"], r["numeric_scale"] = when(declared, precision), 10, when(declared, scale)
	case t.Kind == sql.Text || t.Kind == sql.Varchar || t.Kind == sql.Character:
		r["character_octet_length"] = 1 << 30
		if n, declared := t.Length(); declared {
			r["character_maximum_length"], r["character_octet_length"] = n, 4*n
		}
	case t.Category() == sql.BitCategory:
		r["character_maximum_length"] = when(t.Mod != 0, int(t.Typmod()))
	case t.Kind == sql.Date:
		r["datetime_precision"] = 0
	case t.Category() == sql.DatetimeCategory || t.Kind == sql.Interval:
		r["datetime_precision"], _ = t.TimePrecision()
	}
	return r
}

func (s scan) constraint(c *constraint) row { return s.naming("constraint", c.table.Schema, c.name) }

func tableConstraints(s scan) {
	for _, c := range s.usableConstraints() {
		r := row{"constraint_type": constraintTypes[c.kind()]}
		if c.kind() == "u" {
			r["nulls_distinct"] = yesOrNo(!c.index.NullsNotDistinct)
		}
		s.add(merged(s.constraint(c), s.table(c.table), r))
	}
}

func keyColumns(s scan) {
	for _, c := range s.usableConstraints() {
		for i, position := range c.positions() {
			if c.check == nil {
				s.add(merged(s.constraint(c), s.table(c.table), row{"column_name": c.table.Columns[position].Name, "ordinal_position": i + 1}))
			}
		}
	}
}

func constrainedColumns(s scan) {
	for _, c := range s.usableConstraints() {
		for _, position := range c.positions() {
			s.add(merged(s.constraint(c), s.table(c.table), row{"column_name": c.table.Columns[position].Name}))
		}
	}
}

func checks(s scan) {
	domainChecks(s)
	for _, c := range s.usableConstraints() {
		if c.check != nil {
			s.add(merged(s.constraint(c), row{"check_clause": "(" + c.condition(s.Env.Catalog) + ")"}))
		}
	}
}

func standardSequences(s scan) {
	for c := range s.each(catalog.Sequence) {
		if n := c.Counter; s.shows(c.Object) {
			s.add(merged(s.naming("sequence", c.Schema, c.Name), row{
				"data_type": n.Type.String(), "numeric_precision": binaryPrecisions[n.Type.Kind], "start_value": decimal(n.Start),
				"minimum_value": decimal(n.Min), "maximum_value": decimal(n.Max), "increment": decimal(n.Increment), "cycle_option": yesOrNo(n.Cycle),
			}))
		}
	}
}

func grants(s scan) {
	for _, c := range s.usableTables() {
		list := slices.Clone(c.Grants)
		for _, p := range []catalog.Privilege{catalog.Insert, catalog.Select, catalog.Update, catalog.Delete, catalog.Truncate} {
			list = append(list, catalog.Grant{Role: c.Owner, Privilege: p})
		}
		for _, g := range list {
			if g.Role == catalog.Everyone {
				g.Role = "PUBLIC"
			} else if !s.Catalog.Owns(s.Role, c.Access) && !s.Catalog.IsMember(s.Role, g.Role) {
				continue
			}
			s.add(merged(s.table(c.Object), row{
				"grantor": c.Owner, "grantee": g.Role, "privilege_type": strings.ToUpper(string(g.Privilege)), "is_grantable": yesOrNo(g.Role == c.Owner),
			}))
		}
	}
}
