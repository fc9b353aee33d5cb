package pgcatalog

import (
	"strconv"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql"
)

// The columns by which information_schema describes a type, in its order. typeFacts fills those that are not always NULL.
const (
	typeMeasureColumns = `character_maximum_length, character_octet_length int4=null; character_set_catalog, character_set_schema, character_set_name,
		collation_catalog, collation_schema, collation_name name; numeric_precision, numeric_precision_radix, numeric_scale, datetime_precision int4=null;
		interval_type varchar; interval_precision int4=null; `
	typeScopeColumns = "scope_catalog, scope_schema, scope_name name; maximum_cardinality int4=null; dtd_identifier name"
	udtColumns       = "udt_catalog, udt_schema, udt_name name; "
	domainColumnList = "domain_catalog, domain_schema, domain_name name"
)

// standardTypeRelations returns those of information_schema that are about user-defined types.
func standardTypeRelations() []system.Relation {
	return []system.Relation{
		declare(13130, "domains", domainColumnList+"; data_type varchar; "+typeMeasureColumns+"domain_default varchar; "+udtColumns+typeScopeColumns+"=1", domains),
		declare(13131, "domain_constraints", constraintColumns+domainColumnList+"; is_deferrable, initially_deferred varchar=NO", standardDomainConstraints),
		declare(13132, "column_domain_usage", domainColumnList+"; "+tableColumns+"column_name name", domainColumns),
		declare(13133, "user_defined_types", `user_defined_type_catalog, user_defined_type_schema, user_defined_type_name name;
			user_defined_type_category varchar=STRUCTURED; is_instantiable varchar=YES; is_final, ordering_form, ordering_category varchar;
			ordering_routine_catalog, ordering_routine_schema, ordering_routine_name name; reference_type, data_type varchar; `+
			typeMeasureColumns+"source_dtd_identifier, ref_dtd_identifier name", compositeTypes),
		declare(13134, "attributes", udtColumns+"attribute_name name; ordinal_position int4; attribute_default, is_nullable, data_type varchar; "+
			typeMeasureColumns+"attribute_udt_catalog, attribute_udt_schema, attribute_udt_name name; "+typeScopeColumns+
			"; is_derived_reference_attribute varchar=NO", compositeAttributes),
		declare(13135, "domain_udt_usage", udtColumns+domainColumnList, domainBases),
		declare(13136, "column_udt_usage", udtColumns+tableColumns+"column_name name", columnTypes),
	}
}

// columnTypeFacts is typeFacts for a column of information_schema.columns.
func columnTypeFacts(s scan, t sql.Type) row {
	if !t.IsDomain() {
		return userTypeFacts(s, t)
	}
	return merged(userTypeFacts(s, t.Domain().Base), s.naming("domain", t.Definition().Schema, t.Definition().Name))
}

// userTypeFacts is typeFacts for a type that may be user-defined.
func userTypeFacts(s scan, t sql.Type) row { return merged(typeFacts(t), typeNaming(s, "udt", t)) }

// typeNaming returns the three columns that name a type.
func typeNaming(s scan, what string, t sql.Type) row {
	if t.NamedOID() != 0 {
		return s.naming(what, t.Definition().Schema, t.Name())
	}
	return s.naming(what, catalog.PostgresSchema, t.Name())
}

// beneathDomain returns the type that a domain is directly over, and any other as it is.
func beneathDomain(t sql.Type) sql.Type {
	if t.IsDomain() {
		return t.Domain().Base
	}
	return t
}

// dataType returns what the column data_type calls a type.
func dataType(t sql.Type) string {
	switch {
	case t.Array && !t.IsDomain():
		return "ARRAY"
	case t.Definition() != nil:
		return "USER-DEFINED"
	default:
		return t.Base().String()
	}
}

func refusesNull(t sql.Type) bool { return t.IsDomain() && t.Domain().NotNull != "" }

func domains(s scan) {
	for _, o := range s.types {
		if d := o.Type.Domain(); d != nil {
			// Unlike the other relations, this one does not call an array ARRAY.
			r := row{"data_type": d.Base.Base().String(), "domain_default": s.domainDefault(o)}
			if d.Base.Definition() != nil {
				r["data_type"] = "USER-DEFINED"
			}
			s.add(merged(s.naming("domain", o.Schema, o.Name), userTypeFacts(s, d.Base), r))
		}
	}
}

func domainBases(s scan) {
	for _, o := range s.types {
		if d := o.Type.Domain(); d != nil {
			s.add(merged(typeNaming(s, "udt", d.Base), s.naming("domain", o.Schema, o.Name)))
		}
	}
}

func standardDomainConstraints(s scan) {
	for _, c := range s.domainConstraints {
		s.add(merged(s.naming("constraint", c.domain.Schema, c.name), s.naming("domain", c.domain.Schema, c.domain.Name)))
	}
}

// domainChecks adds the constraints of domains to information_schema.check_constraints.
func domainChecks(s scan) {
	for _, c := range s.domainConstraints {
		clause := "VALUE IS NOT NULL"
		if c.check != nil {
			clause = "(" + c.condition(s.Env.Catalog) + ")"
		}
		s.add(merged(s.naming("constraint", c.domain.Schema, c.name), row{"check_clause": clause}))
	}
}

func domainColumns(s scan) {
	for _, c := range s.usableTables() {
		for _, a := range c.attributes() {
			if !a.Hidden && a.Type.IsDomain() {
				s.add(merged(typeNaming(s, "domain", a.Type), s.table(c.Object), row{"column_name": a.Name}))
			}
		}
	}
}

func columnTypes(s scan) {
	for _, c := range s.usableTables() {
		for _, a := range c.attributes() {
			if !a.Hidden {
				s.add(merged(typeNaming(s, "udt", beneathDomain(a.Type)), s.table(c.Object), row{"column_name": a.Name}))
			}
		}
	}
}

func compositeTypes(s scan) {
	for c := range s.each(catalog.Type) {
		s.add(s.naming("user_defined_type", c.Schema, c.Name))
	}
}

func compositeAttributes(s scan) {
	for c := range s.each(catalog.Type) {
		for _, a := range c.attributes() {
			s.add(merged(typeFacts(beneathDomain(a.Type)), s.naming("udt", c.Schema, c.Name), typeNaming(s, "attribute_udt", a.Type), row{
				"attribute_name": a.Name, "ordinal_position": a.number, "is_nullable": yesOrNo(!refusesNull(a.Type)),
				"data_type": dataType(a.Type), "dtd_identifier": strconv.Itoa(a.number),
			}))
		}
	}
}
