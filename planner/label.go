package planner

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/bind"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/parser"
)

// FollowLabel returns a view, sink or function whose query will mean the same once a label of an enum has been renamed.
// It is called before that, and notes in the binding what each literal that is such a label, or an array with one, will read.
//
// Only the binder knows which literals are of the enum. So each is tried with the new label, which the enum does not have yet.
func FollowLabel(c Catalog, view *catalog.Object, enum sql.Type, from, to string) (*catalog.Object, error) {
	p, err := plannerOf(c, view)
	if err != nil {
		return nil, err
	}
	binding, err := BindingOf(c, view)
	if err != nil {
		return nil, err
	}
	query, err := parser.ParseQuery(view.Query)
	if err != nil {
		return nil, err
	}
	trace := func(labels map[int32]string) (*bind.Trace, error) {
		p.Earlier = new(*binding)
		p.Earlier.Labels = labels
		ctx := p.context(useOf(view))
		if view.Kind == catalog.Function {
			ctx.Function = view
		}
		return bind.TraceQuery(ctx, query, nil)
	}
	present, err := trace(binding.Labels)
	if err != nil {
		return nil, err
	}
	_, unknownLabel := sql.EnumValue(enum, to)
	followed := map[int32]string{}
	maps.Copy(followed, binding.Labels)
	for location, text := range present.Strings {
		tried := map[int32]string{}
		maps.Copy(tried, binding.Labels)
		tried[location] = withLabel(text, from, to)
		if tried[location] == text {
			continue
		}
		if _, err := trace(tried); err != nil && err.Error() == unknownLabel.Error() {
			followed[location] = tried[location]
		}
	}
	binding.Labels = followed
	encoded, err := json.Marshal(binding)
	if err != nil {
		return nil, fmt.Errorf("encode a view's binding: %w", err)
	}
	view = view.Clone()
	if view.Kind == catalog.View {
		view.Plan = encoded
	} else {
		view.Binding = encoded
	}
	return view, nil
}

// withLabel returns a literal with one label in place of another, if it is that or an array with that.
func withLabel(text, from, to string) string {
	if text == from {
		return to
	}
	textType := sql.Text.Type()
	parsed, err := codec.ParseText(textType.ArrayOf(), []byte(text), nil)
	if err != nil {
		return text
	}
	var b array.Builder
	b.Reset(textType)
	elements, found := array.Of(textType, parsed.Bytes), false
	for _, v := range elements.All() {
		if !v.Null && string(v.Bytes) == from {
			v, found = sql.TextValue(to), true
		}
		b.Add(v)
	}
	if !found {
		return text
	}
	return string(codec.AppendText(nil, textType.ArrayOf(), sql.Value{Bytes: b.AppendShaped(nil, elements.Dims())}, nil))
}
