package planner

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/bind"
	"github.com/weirdb/weir/planner/internal/past"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// maxReadings bounds the readings of a query that are tried.
const maxReadings = 1000

// A fit says how well one reading of a view's query agrees with what the view has stored. Each includes those before it.
// The planner may have changed since the view was made, so the right reading need not give the same plan.
type fit int

const (
	noFit fit = iota
	sameColumns
	sameReads
	sameScans
	samePlan
)

// A reading is one meaning that a view's query may have had.
type reading struct {
	binding *Binding
	fit     fit
	// effect is equal for two readings that give the same rows.
	effect []byte
}

// RecoverBinding returns what belongs in the Binding of a view or sink that has stored none.
// If no binding can be found, it holds the reason, which BindingOf then returns.
func RecoverBinding(c Catalog, view *catalog.Object) []byte {
	binding, err := recoverBinding(c, view)
	if err != nil {
		binding = &Binding{Lost: function.AsError(err)}
	}
	encoded, _ := json.Marshal(binding) // It holds only numbers and strings.
	return encoded
}

// recoverBinding finds what the names meant in the query of a view or sink that format 1 stored. Nothing says
// when the view was made, so it tries each state that the inputs have been in, and keeps the one that fits best.
func recoverBinding(c Catalog, view *catalog.Object) (*Binding, error) {
	q, err := parser.ParseQuery(view.Query)
	if err != nil {
		return nil, err
	}
	var stored *plan.Plan
	if view.Plan != nil {
		if stored, err = plan.Decode(view.Plan); err != nil {
			return nil, err
		}
	}
	inputs := past.New(c, view)
	p, err := plannerOf(inputs, view)
	if err != nil {
		return nil, err
	}
	var best reading
	var ambiguous bool
	for tried, more := 0, true; more; tried, more = tried+1, inputs.Next() {
		if tried == maxReadings {
			return nil, unrecoverable(view, "The relations that it reads have been altered too often.")
		}
		switch r := p.read(view, q, stored); {
		case r.fit == samePlan, r.fit >= sameReads && !inputs.Renamed():
			return r.binding, nil
		case r.fit > best.fit:
			best, ambiguous = r, false
		case r.fit == best.fit && !bytes.Equal(r.effect, best.effect):
			ambiguous = true
		}
	}
	switch {
	case best.fit == noFit:
		return nil, unrecoverable(view, "Its query fits no state that the relations which it reads are known to have had.")
	case ambiguous:
		return nil, unrecoverable(view, "The relations that it reads have been altered, so that its query may have had several meanings.")
	default:
		return best.binding, nil
	}
}

func unrecoverable(view *catalog.Object, detail string) error {
	return sql.Errorf(sql.ObjectNotInPrerequisiteState, "cannot tell what the names in the query of %s %s meant when an earlier release made it", view.Kind, view.SQLName()).
		WithDetail("%s", detail).WithHint("Give its query again, with CREATE OR REPLACE.")
}

// read plans a view's query against p's catalog, and compares the result with the view. stored is nil for a view on Flink.
func (p Planner) read(view *catalog.Object, q *parser.Query, stored *plan.Plan) reading {
	// The view's own names are used, since the query's may repeat where a list of columns has renamed them.
	names := NamesOf(view)
	bound, columns, err := p.define(bind.Maintained, q, names)
	if err != nil {
		return reading{}
	}
	named := slices.DeleteFunc(slices.Clone(view.Depends), func(id catalog.ID) bool { return p.Catalog.Get(id).Kind == catalog.Index })
	slices.Sort(named)
	sameType := func(c catalog.Column, i int) bool { return c.Type.Base() == view.Columns[i].Type.Base() }
	if !slices.Equal(bound.Depends, named) || !slices.EqualFunc(columns, view.Visible(), sameType) {
		return reading{}
	}
	r := reading{binding: &bound.Binding, fit: sameColumns}
	options := map[string]string{catalog.OptionShareJoins: "false"}
	if stored != nil && len(stored.Probed()) > 0 {
		options[catalog.OptionShareJoins] = "true"
	}
	maps.Copy(options, view.Options)
	if view.Kind == catalog.Sink {
		options[catalog.OptionSinkKey] = view.Connector.Options[catalog.OptionSinkKey]
	}
	planned, err := p.View(q, names, options)
	if err != nil {
		r.effect, _ = json.Marshal(bound.Binding.Reads) // A map of numbers can be encoded.
		return r
	}
	r.effect = encodeNodes(planned.Plan)
	if stored != nil {
		r.fit = compare(planned.Plan, stored)
	}
	return r
}

func compare(planned, stored *plan.Plan) fit {
	sameSet := func(a, b []int) bool {
		return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	}
	switch {
	case !maps.EqualFunc(planned.Reads(), stored.Reads(), sameSet):
		return sameColumns
	case !slices.EqualFunc(planned.Scans(), stored.Scans(), func(a, b plan.ScanUse) bool { return a.Relation == b.Relation }):
		return sameReads
	case !bytes.Equal(encodeNodes(planned), encodeNodes(stored)):
		return sameScans
	default:
		return samePlan
	}
}

// encodeNodes returns a plan's stored form, apart from its version.
func encodeNodes(p *plan.Plan) []byte {
	data, _ := (&plan.Plan{Version: plan.Version, Nodes: p.Nodes}).Encode() // The planner's plans can be encoded.
	return data
}
