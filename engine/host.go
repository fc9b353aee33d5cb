package engine

import (
	"context"
	"net"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// A sessionView names the parts of a session that SQL functions and system relations can reach.
type sessionView struct {
	engine   *Engine
	activity *activity
	tx       *transaction
	settings *settingCommands
	notices  *notifier
	prepared *statementSet
	portals  *portalSet
	drawn    *drawnValues
}

// A host is a session as one statement's functions and scans see it.
// It implements function.Session and query.Host.
type host struct {
	session *sessionView
	scope   *query.Scope
}

func (h *host) User() string         { return h.scope.Names.Role }
func (h *host) Database() string     { return h.session.activity.client.Database }
func (h *host) SearchPath() []string { return h.scope.Names.Schemas() }
func (h *host) BackendPID() int32    { return int32(h.session.activity.id) }
func (h *host) Warn(e *sql.Error)    { h.session.notices.warn(e) }

func (h *host) TempSchema() string {
	if names := h.scope.Names; names.Catalog.Schemas[names.Temp] != nil {
		return names.Temp
	}
	return ""
}

// Random implements function.RandomSession.
func (h *host) Random() *function.Random { return &h.session.drawn.random }

// Addresses implements function.Connection.
func (h *host) Addresses() (client, server net.Addr) {
	return h.session.activity.client.Address, h.session.activity.client.ServerAddress
}

// Identity implements function.Connection.
func (h *host) Identity() string {
	a := h.session.activity
	if a.client.Authentication == "" {
		return ""
	}
	return a.client.Authentication + ":" + a.login
}

// Query implements function.Connection.
func (h *host) Query() string { return h.session.activity.backend().Query }

func (h *host) Setting(name string) (string, bool) {
	value, _, err := h.session.settings.get(name)
	return value, err == nil
}

func (h *host) Set(name, value string, local bool) error {
	return h.session.settings.set(name, value, local)
}

func (h *host) System() *system.Context {
	s := h.session
	return &system.Context{
		Catalog: h.scope.Names.Catalog, Registry: s.engine.system, Role: h.scope.Names.Role, Env: &h.scope.Env,
		Snapshot: h.scope.Snapshot, Core: s.engine.core, Settings: s.settings.all,
		Backends: s.engine.sessions.backends, Prepared: s.prepared.list, Cursors: s.portals.list,
	}
}

// Signal implements pg_cancel_backend and pg_terminate_backend.
func (h *host) Signal(processID int32, terminate bool) (bool, error) {
	target := h.session.engine.sessions.find(uint32(processID))
	switch c, role := h.scope.Names.Catalog, h.scope.Names.Role; {
	case target == nil:
		h.Warn(sql.Errorf(sql.Warning, "PID %d is not a session's", processID))
		return false, nil
	case !c.Owns(role, catalog.Access{Owner: target.login}) || c.IsSuperuser(target.login) && !c.IsSuperuser(role):
		return false, sql.Errorf(sql.InsufficientPrivilege, "permission denied to signal another role's session")
	case terminate && target.client.Terminate != nil:
		target.client.Terminate()
	default:
		target.cancelStatement()
	}
	return true, nil
}

// Lock implements function.AdvisoryLocks.
func (h *host) Lock(l function.AdvisoryLock, wait bool) (bool, error) {
	return h.session.tx.advisoryLocks.Lock(h.session.activity.running, l, wait)
}

// Unlock implements function.AdvisoryLocks.
func (h *host) Unlock(l function.AdvisoryLock) bool {
	held := h.session.tx.advisoryLocks.Unlock(l)
	if !held {
		h.Warn(sql.Errorf(sql.Warning, "this session does not hold that advisory lock"))
	}
	return held
}

// UnlockAll implements function.AdvisoryLocks.
func (h *host) UnlockAll() { h.session.tx.advisoryLocks.UnlockAll() }

// Sleep implements pg_sleep.
func (h *host) Sleep(d time.Duration) error {
	ctx := h.session.activity.running
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
