package engine

import (
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/engine/internal/pgcatalog"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/function"
)

// scope takes the snapshot for a statement. The caller releases it.
func (s *Session) scope(params []sql.Value) (*query.Scope, error) {
	s.begin()
	newer, err := s.newerCatalog()
	if err != nil {
		return nil, err
	}
	snapshot, err := s.snapshot()
	if err != nil {
		return nil, err
	}
	s.claim.Pool, s.claim.Limit = &s.engine.memory, s.settings.QueryBytes
	s.tx.writes.Retain()
	scope := &query.Scope{
		Core:     s.engine.core,
		Snapshot: snapshot,
		Names: names.Resolver{
			Catalog: snapshot.Catalog, Newer: newer, System: s.engine.system,
			Role: currentRole(s.settings), Path: s.settings.Path, Database: s.client.Database,
		},
		Writes:    s.tx.writes,
		Mark:      s.tx.writes.Mark(),
		Workspace: &s.workspace,
		Claim:     &s.claim,
	}
	host := &host{session: s, scope: scope}
	scope.Host = host
	s.describer = &pgcatalog.Describer{Names: scope.Names, Store: s.engine.core.Store()}
	scope.Env = function.Env{
		Zone: s.settings.Zone, Now: s.tx.now, StatementTime: s.engine.options.Now().UnixMicro(),
		Params: params, Session: host, Sequences: (*sequences)(host), Catalog: s.describer,
	}
	return scope, nil
}

// AppendText appends a result's value in its text form. That of regclass and
// its kin is a name, which the last statement's catalog gives.
func (s *Session) AppendText(dst []byte, t sql.Type, v sql.Value) []byte {
	if !function.IsCatalogName(t) && t.Kind != sql.Record {
		return codec.AppendText(dst, t, v, s.settings.Zone)
	}
	return (&function.Env{Zone: s.settings.Zone, Catalog: s.describer}).AppendText(dst, t, v)
}

// A host is a session as one statement's functions and scans see it.
// It implements function.Session and query.Host.
type host struct {
	session *Session
	scope   *query.Scope
}

func (h *host) User() string         { return h.scope.Names.Role }
func (h *host) Database() string     { return h.session.client.Database }
func (h *host) SearchPath() []string { return h.scope.Names.Schemas() }
func (h *host) BackendPID() int32    { return int32(h.session.id) }
func (h *host) Warn(e *sql.Error)    { h.session.warn(e) }

func (h *host) Setting(name string) (string, bool) {
	value, _, err := h.session.setting(name)
	return value, err == nil
}

func (h *host) Set(name, value string, local bool) error { return h.session.set(name, value, local) }

func (h *host) System() *system.Context {
	s := h.session
	return &system.Context{
		Catalog: h.scope.Snapshot.Catalog, Registry: s.engine.system, Role: h.scope.Names.Role, Env: &h.scope.Env,
		Snapshot: h.scope.Snapshot, Core: s.engine.core, Settings: s.allSettings,
		Backends: s.engine.backends, Prepared: s.prepared, Cursors: s.cursors,
	}
}
