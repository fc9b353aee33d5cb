package deploy

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// An action is what a plan does to an object. The values are shown.
type action string

const (
	create action = "create"
	// change alters a definition, and keeps the rows and state.
	change action = "change"
	// rebuild computes some or all of a view's state again.
	rebuild action = "rebuild"
	remove  action = "drop"
	keep    action = "keep"
	refuse  action = "refuse"
)

// An entry is what a plan says of one object, schema or role.
type entry struct {
	action     action
	kind, name string
	// details says more of the action, and losses what stored data it loses, in sentences.
	details, losses []string
	// refusal says why the action is refuse.
	refusal *sql.Error
	// blocked says that the object needs one that is refused, or blocked.
	blocked bool
}

func (e *entry) title() string { return e.kind + " " + e.name }

// changed notes a change. An object that is new, or worse off, keeps its action.
func (e *entry) changed(details ...string) {
	if e.action == keep {
		e.action = change
	}
	e.details = append(e.details, details...)
}

func (e *entry) refuse(reason *sql.Error) {
	if e.refusal == nil {
		e.action, e.refusal = refuse, reason
	}
}

// A step is one statement of a plan.
type step struct {
	statement parser.Statement
	// from, unless nil, is the declaration whose names and expressions are in the statement.
	from *declaration
	// about is what the step is for.
	about *entry
	// undo takes back a step that is not in the transaction.
	undo []parser.Statement
}

// run runs the statement with the search path and time zone of its place in the files.
func (s step) run(ctx context.Context, r *ddl.Runner) error {
	if s.from != nil {
		defer useSettings(r, r.Names.Path, r.Env.Zone)
		useSettings(r, s.from.settings.Path, s.from.settings.Zone)
	}
	_, err := r.Run(ctx, s.statement)
	return err
}

func useSettings(r *ddl.Runner, path []string, zone *time.Location) {
	r.Names.Path, r.Env.Zone = path, zone
	r.Env.Catalog = r.Describe(r.Names)
}

// blame says in an error what the step was for, and where that is in the files.
func (s step) blame(err error) error {
	failure, ok := errors.AsType[*sql.Error](err)
	switch {
	case !ok:
		return err
	case s.from != nil:
		return s.from.locate(err)
	default:
		named := *failure
		named.Message, named.Position = s.about.title()+": "+failure.Message, 0
		return &named
	}
}

// A Plan is what it takes to make a server agree with some files.
type Plan struct {
	entries []*entry
	byTitle map[string]*entry
	// mayDrop says that stored data may be lost.
	mayDrop bool

	// ahead holds the steps that cannot be in a transaction, and those that they need. Each is committed by itself.
	ahead []step
	// together holds those that change definitions, between which the catalog need not make sense.
	together []step
	// access holds those that then change grants, comments and owners.
	access []step
	// afterwards holds those that follow the commit.
	afterwards []step
}

// entry returns what the plan says of something, which is at first that it is kept.
func (p *Plan) entry(kind, name string) *entry {
	e := &entry{action: keep, kind: kind, name: name}
	if known := p.byTitle[e.title()]; known != nil {
		return known
	}
	p.entries, p.byTitle[e.title()] = append(p.entries, e), e
	return e
}

func (p *Plan) entryOf(o *catalog.Object) *entry { return p.entry(string(o.Kind), o.Title()) }

// Columns names those of Rows.
var Columns = []string{"action", "kind", "name", "detail"}

// Rows returns the plan, with a row for each thing that it is about. A detail has a sentence on each line.
func (p *Plan) Rows() (rows [][]string) {
	for _, e := range p.entries {
		lines := slices.Concat(e.details, e.losses)
		if len(e.losses) > 0 && !p.mayDrop {
			lines = append(lines, "That needs --drop.")
		}
		if r := e.refusal; r != nil {
			lines = slices.DeleteFunc(append(lines, r.Message, r.Detail, r.Hint), func(line string) bool { return line == "" })
		}
		rows = append(rows, []string{string(e.action), e.kind, e.name, strings.Join(lines, "\n")})
	}
	return rows
}

// Check returns the reason why the plan cannot be carried out, if there is one.
func (p *Plan) Check() error {
	var losers, losses []string
	for _, e := range p.entries {
		if e.refusal != nil {
			refusal := *e.refusal
			refusal.Message = e.title() + " is refused: " + refusal.Message
			return &refusal
		}
		if len(e.losses) > 0 {
			losers, losses = append(losers, e.title()), append(losses, e.title()+": "+strings.Join(e.losses, " "))
		}
	}
	if len(losers) == 0 || p.mayDrop {
		return nil
	}
	return sql.Errorf(sql.ObjectNotInPrerequisiteState, "nothing was applied, since stored data would be lost from %s", strings.Join(losers, ", ")).
		WithDetail("%s", strings.Join(losses, "\n")).WithHint("To allow that, use weir apply --drop, or APPLY WITH (drop).")
}
