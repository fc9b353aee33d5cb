package ddl

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// resumeSystem runs ALTER SYSTEM RESUME, which takes over all that a restore has paused, and every sink. What PAUSE has paused stays so.
func resumeSystem(ctx context.Context, r *Runner, _ *parser.ResumeSystem) error {
	if err := r.Names.CheckSuperuser("run ALTER SYSTEM RESUME"); err != nil || r.rehearsal {
		return err
	}
	return takeOver(ctx, r, false, func(e *edit.Editor) (sinks []catalog.ID, err error) {
		e.Catalog.TakeOverAll()
		for _, o := range e.Catalog.All() {
			if o.Kind == catalog.Sink && !o.Paused {
				sinks = append(sinks, o.ID)
			}
		}
		return sinks, nil
	})
}

// resume runs RESUME.
func resume(ctx context.Context, r *Runner, s *parser.Alter, change parser.Resume) error {
	trial := r.trial()
	a, err := applyAlter(trial, s)
	if a == nil || err != nil || r.rehearsal {
		r.tell(trial.Notices)
		return err
	}
	if a.new.Kind == catalog.Sink {
		return resumeSink(ctx, r, s, change)
	}
	err = r.edit(ctx, func(e *edit.Editor) error {
		_, err := applyAlter(e, s)
		return err
	})
	if err == nil && change.FromEarliest {
		return r.Core.Sources.SkipLost(ctx, a.new.ID)
	}
	return err
}

func resumeSink(ctx context.Context, r *Runner, s *parser.Alter, change parser.Resume) error {
	return takeOver(ctx, r, change.FromEarliest, func(e *edit.Editor) ([]catalog.ID, error) {
		a, err := applyAlter(e, s)
		if a == nil || err != nil {
			return nil, err
		}
		return []catalog.ID{a.new.ID}, nil
	})
}

// takeOver applies an edit, and waits for the sinks that it returns to claim their other ends.
func takeOver(ctx context.Context, r *Runner, inexact bool, f func(*edit.Editor) ([]catalog.ID, error)) error {
	var notices []*sql.Error
	var sinks []catalog.ID
	apply := r.asEdit(func(e *edit.Editor) (err error) {
		sinks, err = f(e)
		return err
	}, &notices)
	takeover, err := r.Core.Sinks.TakeOver(ctx, inexact, func(next *catalog.Catalog) ([]catalog.ID, error) {
		err := apply(next)
		return sinks, err
	})
	if err != nil {
		return err
	}
	r.tell(notices)
	warnings, err := r.Core.Sinks.AwaitTakeover(ctx, takeover)
	r.warn(warnings)
	return err
}
