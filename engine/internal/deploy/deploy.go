// Package deploy carries out APPLY: it makes a server's definitions agree with some files of SQL.
//
// The files' statements are first rehearsed, which gives the desired catalog. Each object in that is
// compared with the server's of the same name. The statements that close the gap are ordinary ones,
// which package ddl runs: once as a rehearsal, to make the plan, and then in the session's transaction.
//
// Read it in this order:
//
//	deploy.go   NewPlan, and how a plan is carried out
//	files.go    the files' statements, and which are allowed
//	unset.go    secrets that stay as the server has them
//	order.go    running statements that come in any order
//	desired.go  the catalog that the files ask for
//	scope.go    the roles and schemas that they rule over
//	object.go   finding an object of one catalog in another
//	compare.go  how two versions of an object differ, and the statements that change one into the other
//	table.go    the same for tables and sources, and column.go for their columns
//	type.go     the same for types and domains
//	function.go the same for functions
//	plan.go     a plan's entries and steps
//	planner.go  making a plan
//	drop.go     what is dropped, in which order, and what that loses
//	access.go   roles, grants, comments and owners
//	sequence.go OWNED BY
//	ahead.go    the steps that cannot be in a transaction
package deploy

import (
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/parser"
)

// optionDrop allows a deployment to lose stored data.
const optionDrop = "drop"

// NewPlan works out what an APPLY would do, and changes nothing. session has the search path that each file starts with.
func NewPlan(ctx context.Context, r *ddl.Runner, s *parser.Apply, session *settings.Values) (*Plan, error) {
	mayDrop, err := allowsDrop(s.Options)
	if err != nil {
		return nil, err
	}
	// A view keeps the time zone that it was made in, which must not depend on whose laptop that was.
	initial, err := session.Set("timezone", "UTC")
	if err != nil {
		return nil, err
	}
	declarations, err := readFiles(s.Files, initial)
	if err != nil {
		return nil, err
	}
	wanted, err := readDesired(ctx, r, declarations)
	if err != nil {
		return nil, err
	}
	p := &planner{
		Plan:      &Plan{byTitle: map[string]*entry{}, mayDrop: mayDrop},
		rehearsal: r.Rehearse(r.Names.Catalog), live: r.Names.Catalog, desired: wanted, dropping: map[catalog.ID]*entry{},
	}
	return p.Plan, p.plan(ctx)
}

func allowsDrop(list []parser.Option) (bool, error) {
	options, err := option.Map(list)
	if err != nil {
		return false, err
	}
	if err := connector.CheckOptions(options, optionDrop); err != nil {
		return false, err
	}
	value, given := options[optionDrop]
	if !given {
		return false, nil
	}
	allowed, err := codec.ParseText(sql.Bool.Type(), []byte(value), nil)
	if err != nil {
		return false, option.Invalid(optionDrop, value, "true or false")
	}
	return allowed.Word != 0, nil
}

// IsAtomic reports whether all of the plan can be in one transaction.
func (p *Plan) IsAtomic() bool { return len(p.ahead)+len(p.afterwards) == 0 }

// Edit makes those of the plan's changes that can be in a transaction, in the runner's.
func (p *Plan) Edit(ctx context.Context, r *ddl.Runner) error {
	if len(p.together)+len(p.access) == 0 {
		return nil
	}
	if err := r.Together(ctx, func() error { return runAll(ctx, r, p.together) }); err != nil {
		return err
	}
	if err := runAll(ctx, r, p.access); err != nil {
		return err
	}
	r.Draft.Progress = true
	return nil
}

func runAll(ctx context.Context, r *ddl.Runner, steps []step) error {
	for _, s := range steps {
		if err := s.run(ctx, r); err != nil {
			return s.blame(err)
		}
	}
	return nil
}

// A Transact runs f in a transaction of its own, and commits that unless f fails.
type Transact func(ctx context.Context, f func(*ddl.Runner) error) error

// Run carries out a plan that is not atomic. warn is told of what could not be undone after a failure.
func (p *Plan) Run(ctx context.Context, transact Transact, warn func(*sql.Error)) error {
	for i, s := range p.ahead {
		if err := s.runAlone(ctx, transact, "Deploying"); err != nil {
			undo(ctx, transact, p.ahead[:i], warn)
			return err
		}
	}
	if err := transact(ctx, func(r *ddl.Runner) error { return p.Edit(ctx, r) }); err != nil {
		undo(ctx, transact, p.ahead, warn)
		return err
	}
	for i, s := range p.afterwards {
		if err := s.runAlone(ctx, transact, "Filling"); err != nil {
			return unfilled(p.afterwards[i:], err)
		}
	}
	return nil
}

func (s step) runAlone(ctx context.Context, transact Transact, doing string) error {
	return s.blame(transact(ctx, func(r *ddl.Runner) error {
		r.Notice(sql.Errorf(sql.SuccessfulCompletion, "%s %s", doing, s.about.title()))
		return s.run(ctx, r)
	}))
}

// undo takes back some steps that have been committed, the last first.
func undo(ctx context.Context, transact Transact, steps []step, warn func(*sql.Error)) {
	ctx = context.WithoutCancel(ctx)
	for _, s := range slices.Backward(steps) {
		for _, statement := range s.undo {
			if err := transact(ctx, func(r *ddl.Runner) error { return step{statement: statement}.run(ctx, r) }); err != nil {
				warn(sql.Errorf(sql.Warning, "%s stays as the failed deployment has left it: %v", s.about.title(), err))
			}
		}
	}
}

// unfilled returns the error of a deployment that has been committed, but whose last steps have not run.
func unfilled(left []step, err error) error {
	code := sql.InternalError
	if cause, ok := errors.AsType[*sql.Error](err); ok {
		code = cause.Code
	}
	statements := ""
	for _, s := range left {
		statements += " ALTER TABLE " + s.about.name + " RESYNC;"
	}
	return sql.Errorf(code, "the deployment is committed, but new columns have not been filled: %v", err).WithHint("Run:%s", statements)
}
