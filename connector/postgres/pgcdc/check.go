package pgcdc

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/sql"
)

func (d *database) Check(ctx context.Context) (_ json.RawMessage, warnings []*sql.Error, _ error) {
	chosen := d.state
	err := d.query(ctx, func(ctx context.Context, s *session) (err error) {
		if warnings, err = checkSettings(ctx, s); err != nil {
			return err
		}
		if d.state.Slot != "" {
			if lost := d.state.Server.check(s.identity); lost != nil {
				warnings = append(warnings, sql.Errorf(sql.Warning, "%v", lost).WithHint("The source stops until RESYNC."))
			}
			return nil
		}
		name := freshName("weir_")
		chosen = state{Slot: cmp.Or(d.options[optionSlot], name), Publication: cmp.Or(d.options[optionPublication], name), Server: s.identity}
		if _, err := checkPublication(ctx, s, chosen); err != nil {
			return err
		}
		taken, err := checkSlot(ctx, s, chosen.Slot)
		warnings = append(warnings, taken...)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	conn, _, err := d.connectForReplication(ctx)
	if err != nil {
		return nil, nil, explain(err)
	}
	hangUp(conn)
	stored, err := json.Marshal(chosen)
	return stored, warnings, err
}

func freshName(prefix string) string { return prefix + strings.ToLower(rand.Text()[:16]) }

func checkSettings(ctx context.Context, s *session) (warnings []*sql.Error, _ error) {
	var level, standbys string
	var senders int
	err := s.QueryRow(ctx, `SELECT current_setting('wal_level'), current_setting('synchronous_standby_names'), current_setting('max_wal_senders')::int`).
		Scan(&level, &standbys, &senders)
	switch {
	case err != nil:
		return nil, err
	case level != "logical":
		return nil, sql.Errorf(sql.ObjectNotInPrerequisiteState, "the server's wal_level is %q, and replication needs \"logical\"", level).
			WithHint("Upstream, run: ALTER SYSTEM SET wal_level = logical; and restart the server.")
	case senders < 2:
		return nil, sql.Errorf(sql.InsufficientResources, "the server's max_wal_senders is %d, and a source needs two", senders).
			WithHint("Upstream, run: ALTER SYSTEM SET max_wal_senders = 10; and restart the server.")
	case strings.Contains(standbys, "*"):
		warnings = append(warnings, sql.Errorf(sql.Warning, "synchronous_standby_names has *, so the server's commits may wait for this source").
			WithHint("Name the standbys in that setting."))
	}
	return warnings, nil
}

// checkPublication verifies a publication, or that it can be made. It reports whether it has to be.
func checkPublication(ctx context.Context, s *session, source state) (absent bool, _ error) {
	var complete bool
	var comment string
	err := s.QueryRow(ctx, `SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate, coalesce(obj_description(oid, 'pg_publication'), '')
		FROM pg_publication WHERE pubname = $1`, source.Publication).Scan(&complete, &comment)
	switch {
	case err == nil && strings.HasPrefix(comment, markPrefix) && comment != source.mark():
		return false, sql.Errorf(sql.DuplicateObject, "publication %q belongs to another source, which alters it and will drop it", source.Publication).
			WithHint("Leave %s out, and the source gets a publication of its own.", optionPublication)
	case err == nil && !complete:
		return false, incompletePublication(source.Publication)
	case !errors.Is(err, pgx.ErrNoRows):
		return false, err
	}
	var allowed bool
	if err := s.QueryRow(ctx, `SELECT has_database_privilege(current_database(), 'CREATE')`).Scan(&allowed); err != nil || allowed {
		return true, err
	}
	config := s.Config()
	return true, sql.Errorf(sql.InsufficientPrivilege, "role %q may not create the publication that the source needs", config.User).
		WithHint("Upstream, run: GRANT CREATE ON DATABASE %s TO %s; or else run: CREATE PUBLICATION weir FOR TABLE ... "+
			"WITH (publish_via_partition_root = true); and give the source publication.name = 'weir'.", quote(config.Database), quote(config.User))
}

// checkSlot verifies that a slot can be made or taken over, with room for the one that a snapshot needs.
func checkSlot(ctx context.Context, s *session, name string) (warnings []*sql.Error, _ error) {
	var limit, others int
	err := s.QueryRow(ctx, `SELECT current_setting('max_replication_slots')::int, count(*) FROM pg_replication_slots WHERE slot_name <> $1`, name).
		Scan(&limit, &others)
	if err != nil {
		return nil, err
	}
	if limit < others+2 {
		return nil, sql.Errorf(sql.InsufficientResources, "the server has %d free replication slots, and a source needs one, and another while it copies a table", limit-others).
			WithHint("Upstream, run: ALTER SYSTEM SET max_replication_slots = %d; and restart the server.", others+10)
	}
	var active, fits bool
	err = s.QueryRow(ctx, `SELECT active, coalesce(plugin = 'pgoutput' AND database = current_database(), false)
		FROM pg_replication_slots WHERE slot_name = $1`, name).Scan(&active, &fits)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	case active:
		return nil, sql.Errorf(sql.ObjectInUse, "replication slot %q is in use", name).WithHint("Leave %s out, and the source gets a slot of its own.", optionSlot)
	case !fits:
		return nil, sql.Errorf(sql.DuplicateObject, "replication slot %q exists, and is not one for pgoutput in this database", name).
			WithHint("Leave %s out, and the source gets a slot of its own.", optionSlot)
	}
	return []*sql.Error{sql.Errorf(sql.Warning, "replication slot %q exists: the source starts it afresh, and DROP SOURCE will remove it", name)}, nil
}
