package engine

import (
	"cmp"

	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/engine/internal/pgcatalog"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// A scopeSource makes the scope in which a statement runs: its snapshot, the
// names that it sees, and what its functions may know of the session.
type scopeSource struct {
	engine   *Engine
	tx       *transaction
	settings *sessionSettings
	view     *sessionView

	// describer is the last statement's view of the catalog.
	describer function.Catalog
}

// open takes the snapshot for a statement. The caller releases it.
func (s *scopeSource) open(params []sql.Value) (*query.Scope, error) {
	s.tx.begin()
	newer, err := s.tx.newerCatalog()
	if err != nil {
		return nil, err
	}
	snapshot, err := s.tx.snapshot()
	if err != nil {
		return nil, err
	}
	if err := s.tx.rebase(snapshot.Catalog); err != nil {
		snapshot.Release()
		return nil, err
	}
	s.tx.claim.Pool, s.tx.claim.Limit = &s.engine.memory, s.settings.current.QueryBytes
	s.tx.rowLocks.Claim.Pool, s.tx.rowLocks.Claim.Limit = s.tx.claim.Pool, s.tx.claim.Limit
	s.tx.writes.Retain()
	scope := &query.Scope{
		Core:     s.engine.core,
		Snapshot: snapshot,
		Names: names.Resolver{
			Catalog: cmp.Or(s.tx.draft.Catalog, snapshot.Catalog), Newer: newer, System: s.engine.system,
			Role: currentRole(s.settings.current), Path: s.settings.current.Path, Database: s.view.activity.client.Database,
			Temp: s.view.activity.tempSchema,
		},
		Describe:   s.describe,
		Draft:      s.tx.draft,
		SourceEnds: s.tx.sourceEnds(),
		Writes:     s.tx.writes,
		Mark:       s.tx.writes.Mark(),
		Workspace:  &s.tx.workspace,
		Claim:      &s.tx.claim,
	}
	host := &host{session: s.view, scope: scope}
	scope.Host = host
	s.describer = s.describe(scope.Names)
	scope.Env = function.Env{
		Zone: s.settings.current.Zone, Style: s.settings.current.Style, Now: s.tx.now, StatementTime: s.engine.options.Now().UnixMicro(),
		Params: params, Session: host, Sequences: (*sequences)(host), Catalog: s.describer,
	}
	return scope, nil
}

func (s *scopeSource) describe(r names.Resolver) function.Catalog {
	return &pgcatalog.Describer{Names: r, Store: s.engine.core.Store()}
}

// appendText appends a result's value in its text form. That of regclass and
// its kin is a name, which the last statement's catalog gives.
func (s *scopeSource) appendText(dst []byte, t sql.Type, v sql.Value) []byte {
	if !function.IsCatalogName(t) && t.Kind != sql.Record {
		return s.settings.current.Style.AppendText(dst, t, v, s.settings.current.Zone)
	}
	return (&function.Env{Zone: s.settings.current.Zone, Style: s.settings.current.Style, Catalog: s.describer}).AppendText(dst, t, v)
}

// inspect passes f the catalog as the session sees it.
func (s *scopeSource) inspect(f func(names.Resolver) error) error {
	scope, err := s.open(nil)
	if err != nil {
		return err
	}
	defer scope.Release()
	return f(scope.Names)
}
