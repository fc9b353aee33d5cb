package pgcatalog

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql/expr"
)

// The OIDs that rows refer to.
const (
	classOID      = 1259
	namespaceOID  = 2615
	rewriteOID    = 2618
	defaultOID    = 2604
	constraintOID = 2606
	heapOID       = 2
	btreeOID      = 403
)

func classRelations() []system.Relation {
	return []system.Relation{
		declare(classOID, "pg_class", `oid oid; relname name; relnamespace, reltype, reloftype, relowner, relam, relfilenode, reltablespace oid;
			relpages int4; reltuples float4=-1; relallvisible int4; reltoastrelid oid; relhasindex, relisshared bool; relpersistence char=p;
			relkind char; relnatts, relchecks int2; relhasrules, relhastriggers, relhassubclass, relrowsecurity, relforcerowsecurity bool;
			relispopulated bool=t; relreplident char=d; relispartition bool; relrewrite oid;
			relacl, reloptions _text; relpartbound text; relfrozenxid, relminmxid oid`, classes),
		declare(1249, "pg_attribute", `attrelid oid; attname name; atttypid oid; attlen, attnum int2; attcacheoff, atttypmod int4=-1; attndims int2;
			attbyval bool; attalign char=i; attstorage char=p; attcompression char=; attnotnull, atthasdef, atthasmissing bool;
			attidentity, attgenerated char=; attisdropped bool; attislocal bool=t; attinhcount int2; attcollation oid; attstattarget int2=null;
			attacl, attoptions, attfdwoptions, attmissingval _text`, attributes),
		declare(defaultOID, "pg_attrdef", "oid, adrelid oid; adnum int2; adbin text", defaults),
		declare(2610, "pg_index", `indexrelid, indrelid oid; indnatts, indnkeyatts int2; indisunique, indnullsnotdistinct, indisprimary, indisexclusion bool;
			indimmediate bool=t; indisclustered bool; indisvalid bool=t; indcheckxmin bool; indisready, indislive bool=t; indisreplident bool;
			indkey int2vector; indcollation, indclass oidvector; indoption int2vector; indexprs, indpred text`, indexes),
		declare(constraintOID, "pg_constraint", `oid oid; conname name; connamespace oid; contype char; condeferrable, condeferred bool; convalidated bool=t;
			conrelid, contypid, conindid, conparentid, confrelid oid; confupdtype, confdeltype, confmatchtype char=\040; conislocal bool=t;
			coninhcount int2; connoinherit bool; conkey, confkey _int2; conpfeqop, conppeqop, conffeqop _oid; confdelsetcols _int2;
			conexclop _oid; conbin text`, constraints),
		declareOver(storedModel, 2224, "pg_sequence", "seqrelid, seqtypid oid; seqstart, seqincrement, seqmax, seqmin int8; seqcache int8=1; seqcycle bool", sequences),
		declare(2609, "pg_description", "objoid, classoid oid; objsubid int4; description text", descriptions),
		declare(rewriteOID, "pg_rewrite", `oid oid; rulename name=_RETURN; ev_class oid; ev_type char=1; ev_enabled char=O; is_instead bool=t;
			ev_qual, ev_action text`, rules),
		declare(2601, "pg_am", "oid oid; amname name; amhandler regproc; amtype char", func(s scan) {
			s.add(row{"oid": heapOID, "amname": "heap", "amtype": "t"})
			s.add(row{"oid": btreeOID, "amname": "btree", "amtype": "i"})
		}),
		declare(2616, "pg_opclass", operatorClassColumns, operatorClasses),
	}
}

func (s scan) schemaOID(name string) catalog.ID { return s.Catalog.Schemas[name].ID }

// sees reports whether the role may read an object's rows, and so figures about them.
func (s scan) sees(o *catalog.Object) bool { return s.Catalog.Allows(s.Role, o.Access, catalog.Select) }

func classes(s scan) {
	methods := map[catalog.Kind]int{catalog.Table: heapOID, catalog.MaterializedView: heapOID, catalog.Index: btreeOID}
	for _, c := range s.classes {
		r := row{
			"oid": c.ID, "relname": c.Name, "relnamespace": s.schemaOID(c.Schema), "relowner": s.roleOID(c.Owner), "relam": methods[c.Kind],
			"relhasindex": len(c.indexes) > 0, "relkind": relationKinds[c.Kind], "relnatts": len(c.attributes()), "relchecks": len(c.Checks),
			"relhasrules": c.Query != "", "relacl": c.accessList(), "reloptions": options(c.Options),
		}
		if c.ID >= catalog.FirstID && (c.Kind.HasRowType() || c.Kind == catalog.Type) {
			r["reltype"] = c.ID
		}
		if c.IsTemporary() {
			r["relpersistence"] = "t"
		}
		if c.Stored() && c.Kind != catalog.Index && s.sees(c.Object) {
			r["reltuples"] = float64(float32(s.Snapshot.Count(c.Object)))
		}
		s.add(r)
	}
}

func options(given map[string]string) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		list = append(list, name+"="+given[name])
	}
	return list
}

// An attribute is a column with its number.
type attribute struct {
	catalog.Column
	number int
}

// attributes returns a relation's columns, with a table's dropped ones, or an index's key.
func (c *class) attributes() []attribute {
	var list []attribute
	if c.table != nil {
		for i, position := range c.Key {
			column := c.Columns[position]
			list = append(list, attribute{catalog.Column{Name: column.Name, Type: column.Type}, i + 1})
		}
		return list
	}
	// Numbers have no gaps, so one of the engine's own columns counts as dropped if others follow it.
	columns := c.Columns
	for len(columns) > 0 && c.isInternal(columns[len(columns)-1]) {
		columns = columns[:len(columns)-1]
	}
	for i, column := range columns {
		if column.Hidden {
			column = catalog.Column{Name: fmt.Sprintf("........pg.dropped.%d........", i+1), Type: column.Type, Hidden: true}
		}
		list = append(list, attribute{column, i + 1})
	}
	return list
}

// isInternal reports whether a column is hidden without having been dropped from a table.
func (c *class) isInternal(column catalog.Column) bool {
	return column.Hidden && (column.RowID || c.Kind != catalog.Table)
}

// hasExpression reports whether a column has a default or is computed. An identity column shows neither.
func (a attribute) hasExpression() bool { return a.DefaultText != "" && a.Identity == "" }

func (a attribute) isGenerated() bool { return a.Computed != nil || a.ProcessingTime }

func attributes(s scan) {
	identities := map[string]string{"always": "a", "by default": "d"}
	for _, c := range s.classes {
		for _, a := range c.attributes() {
			r := row{
				"attrelid": c.ID, "attname": a.Name, "atttypid": a.Type.OID(), "attlen": int(a.Type.Size()), "attnum": a.number,
				"atttypmod": modifierOf(a.Type), "attbyval": a.Type.IsWord(), "attstorage": storageOf(a.Type), "attnotnull": a.NotNull,
				"atthasdef": a.hasExpression(), "attidentity": identities[a.Identity], "attisdropped": a.Hidden, "attcollation": collationOf(a.Type),
			}
			if a.Type.Array {
				r["attndims"] = 1
			}
			if a.isGenerated() {
				r["attgenerated"] = "s"
			}
			if a.Hidden {
				r["atttypid"] = 0
			}
			s.add(r)
		}
	}
}

// eachDefault calls f for each row of pg_attrdef.
func (s scan) eachDefault(f func(oid catalog.ID, c *class, a attribute)) {
	for _, c := range s.classes {
		for _, a := range c.attributes() {
			if a.hasExpression() {
				f(s.oids.oid("default", c.ID, a.number), c, a)
			}
		}
	}
}

func defaults(s scan) {
	s.eachDefault(func(oid catalog.ID, c *class, a attribute) {
		s.add(row{"oid": oid, "adrelid": c.ID, "adnum": a.number, "adbin": columnExpression(s, c, a)})
	})
}

func indexes(s scan) {
	for c := range s.each(catalog.Index) {
		var collations, classes []int
		for _, a := range c.attributes() {
			collations = append(collations, collationOf(a.Type))
			classes = append(classes, operatorClassOf(a.Type))
		}
		zeros := make([]int, len(c.Key))
		s.add(row{
			"indexrelid": c.ID, "indrelid": c.On, "indnatts": len(c.Key), "indnkeyatts": len(c.Key), "indisunique": c.Unique,
			"indisprimary": c.PrimaryKey != "", "indkey": c.keyNumbers(), "indcollation": collations, "indclass": classes, "indoption": zeros,
			"indnullsnotdistinct": c.NullsNotDistinct, "indexprs": orNull(c.expressions(s.Env.Catalog)), "indpred": orNull(c.predicate(s.Env.Catalog, false)),
		})
	}
}

func (c *constraint) positions() []int {
	if c.check != nil {
		return expr.Columns(c.check.Condition)
	}
	return c.index.Key
}

func constraints(s scan) {
	domainConstraints(s)
	for _, c := range s.constraints {
		r := row{
			"oid": c.oid, "conname": c.name, "connamespace": s.schemaOID(c.table.Schema), "contype": c.kind(), "conrelid": c.table.ID,
			"conkey": attributeNumbers(c.positions()), "connoinherit": c.check == nil,
		}
		if c.check != nil {
			r["conbin"], r["convalidated"] = c.condition(s.Env.Catalog), !c.check.NotValid
		} else {
			r["conindid"] = c.index.ID
		}
		s.add(r)
	}
}

func sequences(s scan) {
	for c := range s.each(catalog.Sequence) {
		n := c.Counter
		s.add(row{"seqrelid": c.ID, "seqtypid": n.Type.OID(), "seqstart": n.Start, "seqincrement": n.Increment, "seqmax": n.Max, "seqmin": n.Min, "seqcycle": n.Cycle})
	}
}

func descriptions(s scan) {
	add := func(oid catalog.ID, class, column int, comment string) {
		if comment != "" {
			s.add(row{"objoid": oid, "classoid": class, "objsubid": column, "description": comment})
		}
	}
	for _, c := range s.classes {
		add(c.ID, classOID, 0, c.Comment)
		for _, a := range c.attributes() {
			add(c.ID, classOID, a.number, a.Comment)
		}
	}
	for _, o := range s.types {
		add(o.ID, typeClassOID, 0, o.Comment)
	}
	for _, schema := range s.schemas() {
		add(schema.ID, namespaceOID, 0, schema.Comment)
	}
	for _, f := range s.Context.Catalog.Functions() {
		add(f.ID, procedureOID, 0, f.Comment)
	}
}

// rules lists the one rule that PostgreSQL gives a view.
func rules(s scan) {
	for c := range s.each(catalog.View, catalog.MaterializedView) {
		s.add(row{"oid": c.rule, "ev_class": c.ID})
	}
}
