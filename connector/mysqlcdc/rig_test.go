package mysqlcdc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	rig "github.com/weirdb/weir/tests/rig/database"
)

// TestWithMySQL runs all that needs a server, since one takes seconds to start.
func TestWithMySQL(t *testing.T) {
	server := rig.StartMySQL(t)
	server.Rows(`CREATE USER weir IDENTIFIED BY 'hunter2'; GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO weir;
		GRANT SELECT, LOCK TABLES ON shop.* TO weir`)
	for _, group := range []struct {
		name string
		run  func(*testing.T, *rig.MySQL)
	}{
		{"Failover", testFailover},
		{"Values", testValues},
		{"RefusedValues", testRefusedValues},
		{"Changes", testChanges},
		{"Revisions", testRevisions},
		{"Prepared", testPrepared},
		{"ExactSnapshots", testExactSnapshots},
		{"Snapshots", testSnapshots},
		{"Tables", testTables},
		{"Connections", testConnections},
		{"Check", testCheck},
		{"Lost", testLost},
		{"Restarts", testRestarts},
	} {
		t.Run(group.name, func(t *testing.T) { group.run(t, server) })
	}
}

// A fixture is an empty database, shop, and a source that has begun.
type fixture struct {
	*testing.T
	ctx     context.Context
	server  *rig.MySQL
	session *rig.MySQLSession
	state   json.RawMessage
	db      upstream.Database
	// position is how far the mirrors have followed the log.
	position upstream.Position
	mirrors  []*mirror
}

func newFixture(t *testing.T, server *rig.MySQL) *fixture {
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	t.Cleanup(cancel)
	f := &fixture{T: t, ctx: ctx, server: server, session: server.Session(t, "")}
	f.exec("DROP DATABASE IF EXISTS shop; CREATE DATABASE shop CHARSET utf8mb4; USE shop")
	f.begin()
	return f
}

func (f *fixture) begin() {
	f.Helper()
	var err error
	f.state, f.position, err = f.open(nil).Begin(f.ctx)
	f.must(err)
	f.db = f.open(nil)
}

func (f *fixture) options(more option.Set) option.Set {
	options := option.Set{"hostname": "127.0.0.1", "port": f.server.Port, "username": "weir", "password": "hunter2", "database.name": "shop"}
	maps.Copy(options, more)
	return options
}

func (f *fixture) open(more option.Set) upstream.Database {
	f.Helper()
	db, err := open(connector.Env{TempDir: f.TempDir()}, f.options(more), f.state)
	f.must(err)
	f.Cleanup(db.Close)
	return db
}

func (f *fixture) must(err error) {
	f.Helper()
	if altered, ok := errors.AsType[*upstream.Altered](err); ok {
		f.Fatalf("altered: %s", verdict(altered.Revisions[0]))
	}
	if err != nil {
		f.Fatal(err)
	}
}

// exec runs statements, each of which ends with a semicolon and white space.
func (f *fixture) exec(script string) {
	f.Helper()
	f.must(f.session.Exec(statements(script)...))
}

func statements(script string) []string {
	if script == "" {
		return nil
	}
	return strings.Split(strings.ReplaceAll(script, ";\n", "; "), "; ")
}

// refused checks an error's SQLSTATE, and that its message or hint has some words.
func (f *fixture) refused(err error, code sql.Code, words string) {
	f.Helper()
	e, ok := errors.AsType[*sql.Error](err)
	if !ok || e.Code != code || !strings.Contains(e.Message+" "+e.Hint, words) {
		f.Errorf("got %#v, want %s with %q", err, code, words)
	}
}

// A mirror is a table as the engine would keep it.
type mirror struct {
	upstream.Table
	// declared has the types of the columns that are wanted. If it is nil, all are.
	declared map[string]sql.Type
	rows     []row
	// verdicts has one for each revision so far.
	verdicts []string
	stopped  bool
	// copiedAt is the position of the last snapshot.
	copiedAt upstream.Position
}

// A row has the text of each value that is not NULL.
type row map[string]string

// mirror describes a table, and copies it.
func (f *fixture) mirror(table string, declared map[string]sql.Type) *mirror {
	f.Helper()
	m := f.describe(table, declared)
	f.mirrors = append(f.mirrors, m)
	f.copy(m)
	return m
}

func (f *fixture) describe(table string, declared map[string]sql.Type) *mirror {
	f.Helper()
	name, err := f.db.Resolve(table)
	f.must(err)
	shape, _, err := f.db.Describe(f.ctx, name)
	f.must(err)
	m := &mirror{Table: upstream.Table{Name: name}, declared: declared}
	m.reshape(shape)
	return m
}

func (m *mirror) reshape(shape catalog.Shape) {
	m.Shape, m.Columns = shape, []upstream.Column{{Type: sql.Int4.Type()}}
	for _, c := range shape.Columns {
		if m.declared == nil {
			m.Columns = append(m.Columns, upstream.Column{Name: c.Name, Type: c.Type})
		} else if t, ok := m.declared[c.Name]; ok {
			m.Columns = append(m.Columns, upstream.Column{Name: c.Name, Type: t})
		}
	}
	for _, r := range m.rows {
		maps.DeleteFunc(r, func(name, _ string) bool { return shape.Column(name) == nil })
	}
}

func (f *fixture) copy(m *mirror) {
	f.Helper()
	m.Copying, m.SkipOld = true, true
	var err error
	m.rows, m.copiedAt, err = f.snapshot(m)
	f.must(err)
}

func (f *fixture) snapshot(m *mirror) (rows []row, _ upstream.Position, _ error) {
	snapshot, err := f.db.Snapshot(f.ctx, []upstream.Table{m.Table})
	if err != nil {
		return nil, "", err
	}
	defer snapshot.Close()
	err = snapshot.Copy(f.ctx, 0, func(b *changelog.Batch) error {
		for i := range b.Len() {
			rows = append(rows, m.rowOf(b, i))
		}
		return nil
	})
	return rows, snapshot.Position(), err
}

func (m *mirror) rowOf(b *changelog.Batch, i int) row {
	r := row{}
	for j, v := range b.Columns {
		if !v.IsNull(i) {
			r[m.Columns[j].Name] = string(codec.AppendText(nil, v.Type, v.Value(i), time.UTC))
		}
	}
	return r
}

func (f *fixture) apply(m *mirror, part *upstream.Part) {
	f.Helper()
	if m.Copying && !f.db.Covers(part.After, m.copiedAt) {
		return
	}
	if part.Truncates {
		m.rows = nil
	}
	for i, weight := range part.Rows.Weights {
		r := m.rowOf(part.Rows, i)
		at := slices.IndexFunc(m.rows, func(stored row) bool {
			if len(m.Shape.Key) == 0 {
				return weight < 0 && maps.Equal(stored, r)
			}
			return !slices.ContainsFunc(m.Shape.Key, func(name string) bool { return stored[name] != r[name] })
		})
		if at >= 0 {
			m.rows = slices.Delete(m.rows, at, at+1)
		} else if weight < 0 {
			f.Fatalf("%v is removed, and is not among %v", r, m.rows)
		}
		if weight > 0 {
			m.rows = append(m.rows, r)
		}
	}
}

func (f *fixture) running() (mirrors []*mirror, tables []upstream.Table) {
	for _, m := range f.mirrors {
		if !m.stopped {
			mirrors, tables = append(mirrors, m), append(tables, m.Table)
		}
	}
	return mirrors, tables
}

// read applies the log up to its end with one stream.
func (f *fixture) read() error {
	f.Helper()
	end, err := f.db.End(f.ctx)
	if err != nil {
		return err
	}
	mirrors, tables := f.running()
	stream, err := f.db.Stream(f.ctx, f.position, tables)
	if err != nil {
		return err
	}
	defer stream.Close()
	var parts []*upstream.Part
	for first := true; first || !f.db.Covers(f.position, end); {
		chunk, err := stream.Next(f.ctx)
		if err != nil {
			return err
		}
		parts = append(parts, chunk.Parts...)
		if chunk.Position == "" {
			continue
		}
		for _, part := range parts {
			f.apply(mirrors[part.Table], part)
		}
		parts, f.position, first = nil, chunk.Position, false
	}
	return f.db.Revise(f.ctx, tables)
}

// flush follows the log and its revisions, and checks that each mirror equals a new snapshot.
func (f *fixture) flush() {
	f.Helper()
	var refreshed []*mirror
	for {
		mirrors, _ := f.running()
		err := f.read()
		altered, ok := errors.AsType[*upstream.Altered](err)
		if !ok {
			f.must(err)
			break
		}
		for _, r := range altered.Revisions {
			m := mirrors[r.Table]
			m.verdicts = append(m.verdicts, verdict(r))
			m.stopped = r.Refusal != nil
			if m.stopped {
				continue
			}
			m.reshape(r.Shape)
			switch r.Doubt {
			case upstream.AllValues:
				f.copy(m)
			case upstream.AddedValues:
				refreshed = append(refreshed, m)
			}
		}
	}
	for _, m := range refreshed {
		f.copy(m)
	}
	mirrors, _ := f.running()
	for _, m := range mirrors {
		m.Copying, m.SkipOld = false, false
		want, _, err := f.snapshot(m)
		f.must(err)
		if got, want := lines(m.rows), lines(want); !slices.Equal(got, want) {
			f.Fatalf("%s has\n%.3000s\nand a snapshot has\n%.3000s", m.Name, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

func verdict(r upstream.Revision) string {
	if r.Refusal != nil {
		return "refused: " + r.Refusal.Message + " " + r.Refusal.Hint
	}
	return [...]string{"follow", "refresh", "copy"}[r.Doubt]
}

func lines(rows []row) []string {
	var all []string
	for _, r := range rows {
		all = append(all, fmt.Sprint(map[string]string(r)))
	}
	slices.Sort(all)
	return all
}

// judged checks that a mirror's verdicts so far, joined by commas, are some words or else a refusal that has them.
func (f *fixture) judged(m *mirror, want string) {
	f.Helper()
	got := strings.Join(m.verdicts, ",")
	if words, refusal := strings.CutPrefix(want, "refused: "); got != want && !(refusal && m.stopped && strings.Contains(got, words)) {
		f.Errorf("%s: got verdicts %q, want %q", m.Name, got, want)
	}
}

// verdictOf returns the first verdict of an *Altered, and the text of any other error.
func verdictOf(err error) string {
	if altered, ok := errors.AsType[*upstream.Altered](err); ok {
		return verdict(altered.Revisions[0])
	}
	return fmt.Sprint(err)
}
