package ddl

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/connector/upstream"
)

// An alteration reads the clauses of one ALTER TABLE.
type alteration struct {
	*reading
	table upstream.Name
	// defaulted names the columns whose default is set by a clause of its own.
	defaulted []string
}

func (r *reading) alterTable(t tokens) {
	a := alteration{reading: r, table: r.takeTable(&t)}
	if a.table == (upstream.Name{}) {
		r.unknown()
		return
	}
	for _, clause := range t.list() {
		// What comes after the commas of these two is their own.
		if clause.startsWith("ORDER", "BY") || keepsPartitions(clause) {
			break
		}
		a.clause(clause)
	}
	for i, e := range r.effects {
		if e.Action == AddEmptyColumn && slices.Contains(a.defaulted, strings.ToLower(e.Column)) {
			r.effects[i].Action = AddFilledColumn
		}
	}
}

// keepsPartitions reports whether a clause works on partitions and keeps their rows.
// REORGANIZE is not among those, since it drops the rows that fit none of the new partitions.
func keepsPartitions(t tokens) bool {
	return t.takeAny("ADD", "ANALYZE", "CHECK", "COALESCE", "OPTIMIZE", "REBUILD") && t.take("PARTITION")
}

// tableOptions lists the first words of the clauses that say only how a table is stored or altered.
var tableOptions = strings.Fields(`ALGORITHM AUTOEXTEND_SIZE AUTO_INCREMENT AVG_ROW_LENGTH CHARACTER CHARSET CHECKSUM COLLATE COMMENT COMPRESSION
	DEFAULT DELAY_KEY_WRITE DISABLE ENABLE ENCRYPTION ENGINE FORCE KEY_BLOCK_SIZE LOCK MAX_ROWS MIN_ROWS PACK_KEYS PARTITION REMOVE ROW_FORMAT
	STATS_AUTO_RECALC STATS_PERSISTENT STATS_SAMPLE_PAGES TABLESPACE WITH WITHOUT`)

func (a *alteration) clause(t tokens) {
	whole := t
	switch {
	case len(t) == 0:
	case t.take("ADD"):
		a.addClause(t)
	case t.take("DROP"):
		a.dropClause(t)
	case t.take("MODIFY"):
		t.take("COLUMN")
		a.onColumn(ModifyColumn, t.takeName())
	case t.take("CHANGE"):
		t.take("COLUMN")
		from := t.takeName()
		a.renameColumn(from, t.takeName())
	case t.take("RENAME", "COLUMN"):
		from := t.takeName()
		t.take("TO")
		a.renameColumn(from, t.takeName())
	case t.take("RENAME", "INDEX"), t.take("RENAME", "KEY"):
	case t.take("RENAME"):
		t.takeAny("TO", "AS", "=")
		a.add(Rewrite, a.table)
		a.onTable(Rewrite, &t)
	case t.take("ALTER"):
		t.take("COLUMN")
		if name := t.takeName(); t.take("SET", "DEFAULT") {
			a.defaulted = append(a.defaulted, strings.ToLower(name))
		}
	case t.take("EXCHANGE"):
		other, _ := t.after("WITH", "TABLE")
		a.add(Rewrite, a.table)
		a.onTable(Rewrite, &other)
	case t.takeAny(tableOptions...) && !leavesInnoDB(whole):
	default:
		a.add(Rewrite, a.table)
	}
}

func leavesInnoDB(options tokens) bool {
	engine, named := options.after("ENGINE")
	engine.take("=")
	return named && (len(engine) == 0 || !strings.EqualFold(engine[0].text, "InnoDB"))
}

func (a *alteration) addClause(t tokens) {
	t.take("COLUMN")
	if !t.take("(") {
		a.addElement(t)
		return
	}
	for _, element := range t.list() {
		a.addElement(element)
	}
}

// addElement reads the definition of a column, an index or a constraint.
func (a *alteration) addElement(t tokens) {
	if t.has("PRIMARY", "KEY") {
		// Until now the log may have had two rows with one key.
		a.add(Rewrite, a.table)
	}
	if cascades(t) {
		a.add(AddCascade, a.table)
	}
	if t.takeAny("CHECK", "CONSTRAINT", "FOREIGN", "FULLTEXT", "INDEX", "KEY", "PRIMARY", "SPATIAL", "UNIQUE") {
		return
	}
	name := t.takeName()
	if fills(t) {
		a.onColumn(AddFilledColumn, name)
	} else {
		a.onColumn(AddEmptyColumn, name)
	}
}

// fills reports whether a new column's definition gives it a value in the rows that there are.
func fills(t tokens) bool {
	for rest, found := t.after("DEFAULT"); found; rest, found = rest.after("DEFAULT") {
		if !rest.startsWith("NULL") {
			return true
		}
	}
	return t.has("NOT", "NULL") || t.has("AS") || t.has("AUTO_INCREMENT") || t.has("SERIAL")
}

func (a *alteration) dropClause(t tokens) {
	switch {
	case t.takeAny("PRIMARY", "PARTITION"):
		a.add(Rewrite, a.table)
	case t.take("CHECK"):
	case t.take("FOREIGN"):
		a.add(DropConstraint, a.table)
	case t.takeAny("INDEX", "KEY"):
		if strings.EqualFold(t.takeName(), "PRIMARY") {
			a.add(Rewrite, a.table)
		}
	case t.take("CONSTRAINT"):
		if strings.EqualFold(t.takeName(), "PRIMARY") {
			a.add(Rewrite, a.table)
		}
		a.add(DropConstraint, a.table)
	default:
		t.take("COLUMN")
		a.onColumn(DropColumn, t.takeName())
	}
}

func (a *alteration) onColumn(action Action, name string) {
	if name == "" {
		action = Rewrite
	}
	a.effects = append(a.effects, Effect{Action: action, Table: a.table, Column: name})
}

func (a *alteration) renameColumn(from, to string) {
	if from == to {
		a.onColumn(ModifyColumn, from)
		return
	}
	a.effects = append(a.effects, Effect{Action: RenameColumn, Table: a.table, Column: from, NewName: to})
}
