package ddl

import (
	"bytes"
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/ddl/reference"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

func createSink(ctx context.Context, r *Runner, s *parser.CreateSink) error {
	return r.edit(ctx, func(e *edit.Editor) error {
		f := flow{runner: r, editor: e, query: s.Query}
		old, err := toReplace(e, parser.Sink, s.Name, s.Replace)
		if err != nil {
			return err
		}
		if old != nil {
			return replaceSink(ctx, f, old, s)
		}
		sink, err := e.NewObject(catalog.Sink, s.Name, s.IfNotExists)
		if sink == nil {
			return err
		}
		sink.Definition = Redact(s)
		if err := connectSink(e, sink, s); err != nil {
			return err
		}
		return addSink(ctx, f, sink)
	})
}

func connectSink(e *edit.Editor, sink *catalog.Object, s *parser.CreateSink) (err error) {
	if sink.Connector, err = newConnector(s.Format); err != nil {
		return err
	}
	if err := option.Set(sink, s.Options); err != nil {
		return err
	}
	return reference.Bind(e, sink, s.Options, s.Format.Options)
}

// addSink plans and checks a sink that has its connector and no id.
func addSink(ctx context.Context, f flow, sink *catalog.Object) error {
	if err := f.plan(sink); err != nil {
		return err
	}
	if err := checkSink(ctx, f.runner, sink); err != nil {
		return err
	}
	return f.add(sink)
}

func checkSink(ctx context.Context, r *Runner, sink *catalog.Object) error {
	if err := checkNotOwnInput(r, sink); err != nil {
		return err
	}
	return checkConnector(ctx, r, sink)
}

// replaceSink runs CREATE OR REPLACE SINK over one that exists. With another destination it is another sink, and starts with a snapshot.
func replaceSink(ctx context.Context, f flow, old *catalog.Object, s *parser.CreateSink) error {
	next := successorOf(old, Redact(s))
	if err := connectSink(f.editor, next, s); err != nil {
		return err
	}
	next.Paused = old.Paused
	// A transaction that has sent the sink elsewhere, and now sends it back, goes on with the committed one.
	if left := leftSink(f.editor, old); left != nil && connector.EndOf(left) == connector.EndOf(next) {
		f.editor.Catalog.Remove(old.ID)
		f.editor.Catalog.Put(left)
		old, next.ID = left, left.ID
	}
	if f.editor.Committed(old) == nil || connector.EndOf(old) != connector.EndOf(next) {
		f.editor.Catalog.Remove(old.ID)
		next.ID = 0
		return addSink(ctx, f, next)
	}
	for _, name := range reference.FixedOptionsChanged(old, next) {
		if !connector.NamesEnd(old, name) {
			return sql.Unsupported("changing the option %q of a sink whose destination stays the same", name).WithHint(otherDestination)
		}
	}
	if !sameFormat(old.Connector, next.Connector) || connector.TraitsOf(old) != connector.TraitsOf(next) {
		return sql.Unsupported("changing the format of a sink whose destination stays the same").WithHint(otherDestination)
	}
	if err := f.planReplacement(old, next); err != nil {
		return err
	}
	next.Restored = old.Restored
	if err := checkSink(ctx, f.runner, next); err != nil {
		return err
	}
	sameName := func(a, b catalog.Column) bool { return a.Name == b.Name }
	if !bytes.Equal(old.Plan, next.Plan) || !slices.EqualFunc(old.Columns, next.Columns, sameName) ||
		old.TimeZone != next.TimeZone || policy.Of(old).NoLateness != policy.Of(next).NoLateness {
		return putReplacement(f.editor, old, next)
	}
	next.Home, next.Places, next.Paused = old.Home, old.Places, old.Paused
	f.editor.Catalog.Put(next)
	return nil
}

const otherDestination = "What it has written could not be corrected. Give it another destination, or drop it and create it again."

// leftSink returns the committed sink whose place one that is new has taken, or nil.
func leftSink(e *edit.Editor, sink *catalog.Object) *catalog.Object {
	if !e.Draft.IsNew(sink) {
		return nil
	}
	left := e.Draft.Base.Find(sink.Schema, sink.Name)
	if left == nil || left.Kind != catalog.Sink || e.Catalog.Get(left.ID) != nil {
		return nil
	}
	return left
}

func sameFormat(a, b *catalog.Connector) bool { return a.Format == b.Format && a.Encode == b.Encode }
