package planner

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/bind"
	"github.com/weirdb/weir/planner/internal/restate"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// Routine resolves and checks the parameters and the result of a function that is being made.
func (p Planner) Routine(s *parser.CreateFunction) (*catalog.Routine, error) {
	return bind.Declare(p.context(bind.Definition), s)
}

// InputTypes resolves the types that follow a function's name.
func (p Planner) InputTypes(s *parser.Signature) ([]sql.Type, error) {
	return bind.InputTypes(p.context(bind.Definition), s)
}

// BindFunction checks a function's body, and returns a copy of the function with its Binding and all that follows from that.
func (p Planner) BindFunction(f *catalog.Object, body *parser.Query) (*catalog.Object, error) {
	ctx := p.context(bind.Definition)
	ctx.Function = f
	binding, named, err := bind.Body(ctx, body)
	if err != nil {
		return nil, err
	}
	return withBinding(f, binding, named)
}

// Unbound returns a copy of a function whose calls fail for the reason that its body could not be bound.
func Unbound(f *catalog.Object, reason *sql.Error) (*catalog.Object, error) {
	lost := *reason
	lost.Position = 0
	return withBinding(f, &Binding{Lost: &lost}, nil)
}

func withBinding(f *catalog.Object, binding *Binding, named []catalog.ID) (_ *catalog.Object, err error) {
	f = f.Clone()
	f.Routine = new(*f.Routine)
	f.Routine.Reads, f.Routine.Waiting = named, binding.Lost != nil
	f.Depends = f.Routine.Needs()
	f.Named = nil
	if f.Routine.Form != catalog.QuotedBody {
		f.Named = binding.Named()
	}
	for _, p := range f.Routine.Parameters {
		f.Named = append(f.Named, p.DefaultNamed...)
	}
	if f.Binding, err = json.Marshal(binding); err != nil {
		return nil, fmt.Errorf("encode a function's binding: %w", err)
	}
	return f, nil
}

// sampleTypes are tried in turn for the polymorphic parameters of a body that is to be written again.
var sampleTypes = []sql.Kind{sql.Int4, sql.Text, sql.Numeric, sql.Float8, sql.Bool, sql.Timestamptz, sql.JSONB}

// RestateBody is Restate for a function. A body that cannot be bound without a call stays as it was written.
func RestateBody(c Catalog, f *catalog.Object) (string, error) {
	if f.Routine.Waiting {
		return f.Query, nil
	}
	p, err := plannerOf(c, f)
	if err != nil {
		return "", err
	}
	if p.Earlier, err = BindingOf(c, f); err != nil {
		return "", err
	}
	ctx := p.context(bind.Definition)
	if !f.Routine.IsPolymorphic() {
		ctx.Function = f
		return restate.Body(ctx, f.Query, false)
	}
	for _, kind := range sampleTypes {
		ctx.Function = instanceOf(f, kind.Type())
		if text, err := restate.Body(ctx, f.Query, true); err == nil {
			return text, nil
		}
	}
	return f.Query, nil
}

// instanceOf returns a polymorphic function as it is for arguments of one type, and arrays of it.
func instanceOf(f *catalog.Object, t sql.Type) *catalog.Object {
	f = f.Clone()
	f.Routine = new(*f.Routine)
	f.Routine.Parameters = slices.Clone(f.Routine.Parameters)
	for i, p := range f.Routine.Parameters {
		if p.Type.Kind == function.AnyArray || p.Type.Kind == function.AnyCompatibleArray {
			f.Routine.Parameters[i].Type = t.ArrayOf()
		} else if function.IsPolymorphic(p.Type) {
			f.Routine.Parameters[i].Type = t
		}
	}
	return f
}
