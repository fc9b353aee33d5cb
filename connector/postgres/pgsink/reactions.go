package pgsink

import (
	"context"
	"fmt"
	"strings"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
)

// triggeredDataChange is PostgreSQL's code for a trigger that changes the rows which a statement is writing.
const triggeredDataChange sql.Code = "27000"

// hasAction is the condition that a row of pg_constraint is a foreign key with CASCADE, SET NULL or SET DEFAULT.
const hasAction = "contype = 'f' AND (confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd'))"

// checkActions refuses a table in which the sink's delete or update of one row could change others, by the actions of foreign keys.
// It follows such keys from the table to those that they refer to, and so on, to see whether they come back.
func (s *session) checkActions(ctx context.Context, table *definition) error {
	if s.Plain || !table.followsOthers {
		return nil
	}
	// A partition's copy of a constraint cannot be dropped, so one that was declared is named first.
	drop, err := s.value(ctx, fmt.Sprintf(`
		WITH RECURSIVE reached (start, relation) AS (
			SELECT oid, confrelid FROM pg_catalog.pg_constraint WHERE %[1]s AND %[2]s
			UNION
			SELECT start, confrelid FROM reached JOIN pg_catalog.pg_constraint ON conrelid = relation WHERE %[2]s
		)
		SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname)
		FROM reached JOIN pg_catalog.pg_constraint ON oid = start
		WHERE %[3]s ORDER BY conparentid, conname LIMIT 1`, s.isPart("conrelid"), hasAction, s.isPart("relation")))
	if drop == nil {
		return err
	}
	return sql.Errorf(sql.FeatureNotSupported, "a foreign key's action leads from table %s back to itself, so a change of one row would change others", s.table).
		WithHint("Declare the key without CASCADE, SET NULL and SET DEFAULT, or in PostgreSQL run %s.", drop)
}

// checkRules refuses a table with a rule, which would rewrite a merge. COPY, and so an append-only sink, ignores rules.
func (s *session) checkRules(ctx context.Context) error {
	if s.Plain {
		return nil
	}
	rule, err := s.value(ctx, "SELECT min(rulename::text) FROM pg_catalog.pg_rewrite WHERE ev_enabled <> 'D' AND ev_class = "+literal(s.table)+"::regclass")
	if rule == nil {
		return err
	}
	return runInPostgres(sql.Errorf(sql.FeatureNotSupported, "table %s has the rule %q, which may change what the sink writes", s.table, rule),
		"DROP RULE %s ON %s", quote(string(rule)), s.table)
}

// warnOfReactions tells of what may change the sink's rows without its knowledge.
func (t *target) warnOfReactions(table *definition) (warnings []*sql.Error) {
	if table.followsOthers {
		warnings = append(warnings,
			sql.Errorf(sql.Warning, "table %s has a foreign key with an action, and the sink will not notice if that changes or deletes its rows", t.table))
	}
	if table.hasTriggers {
		warnings = append(warnings, sql.Errorf(sql.Warning, "table %s has triggers, which must not change or drop what the sink writes", t.table))
	}
	return warnings
}

// verifyAndCommit commits a merge unless triggers have kept one of its changes from the table.
// What a trigger does cannot be told from the catalog, and most only set the application's own columns.
func (m *merge) verifyAndCommit(ctx context.Context, shapes []keyShape) error {
	// Counts are compared, since the planner expects an EXISTS to end early, and here it hardly ever would.
	var faults, found []string
	for _, shape := range shapes {
		count := func(deleted bool) string {
			return fmt.Sprintf("SELECT count(*) FROM %s AS t, %s WHERE %s", m.stored.ownRows, m.changes(shape, deleted), m.sameKey(shape))
		}
		faults = append(faults, "("+count(true)+") > 0")
		found = append(found, "("+count(false)+" AND NOT "+m.differs()+")")
	}
	const wanted = "(SELECT count(*) FROM " + staging + " WHERE NOT deleted)"
	faults = append(faults, strings.Join(append(found, "0"), " + ")+" < "+wanted)
	if m.replaces {
		faults = append(faults, "(SELECT count(*) FROM "+m.stored.ownRows+") > "+wanted)
	}
	// Deferred triggers must have run by then.
	faulty, err := m.value(ctx, "SET CONSTRAINTS ALL IMMEDIATE", "SELECT "+strings.Join(faults, " OR "))
	if err != nil {
		return err
	}
	if string(faulty) == "t" {
		return m.stopForTrigger()
	}
	return m.run(ctx, "COMMIT")
}

// stopForTrigger stops a sink whose commit has not had the effect that it should. Its backlog stays.
func (t *target) stopForTrigger() error {
	return connector.StopError{Why: sql.Errorf(triggeredDataChange, "a trigger of table %s has changed or dropped what the sink wrote", t.table).
		WithHint("Change or drop the trigger, and run ALTER SINK ... RESUME.")}
}
