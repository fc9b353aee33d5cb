package incremental

import (
	"bytes"
	"context"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// scanner reads a relation for an ad-hoc query, each row once and in key order.
type scanner struct {
	scan *plan.Scan
	read Reader
	env  *function.Env
	// sought holds the key prefixes that the input has asked for. It is nil if
	// there is no input, or they have become too many.
	sought     *changelog.KeyIndex
	keyColumns []int
	keys       changelog.Keys
	bounds     expr.Evaluator
}

// maxSought is the number of keys beyond which a scan reads everything.
const maxSought = 1 << 14

func newScanner(scan *plan.Scan, read Reader, in *flow.Instance) *scanner {
	s := &scanner{scan: scan, read: read, env: in.Env}
	if len(in.Inputs) > 0 {
		s.sought = new(changelog.KeyIndex)
		for column := range in.InputTypes(0) {
			s.keyColumns = append(s.keyColumns, column)
		}
	}
	return s
}

func (s *scanner) Push(_ int, b *changelog.Batch, _ *flow.Output) error {
	if s.sought == nil {
		return nil
	}
	s.keys.Encode(b, s.keyColumns)
	for row := range b.Len() {
		s.sought.Add(s.keys.At(row))
	}
	if s.sought.Len() > maxSought {
		s.sought = nil
	}
	return nil
}

// fewSought is the number of keys up to which each has a request of its own.
const fewSought = 16

func (s *scanner) soughtRequests() []ScanRequest {
	prefixes := make([][]byte, s.sought.Len())
	for i := range prefixes {
		prefixes[i] = s.sought.Key(i)
	}
	slices.SortFunc(prefixes, bytes.Compare)
	if len(prefixes) > fewSought && !s.scan.Descending {
		hi := changelog.KeyPrefixEnd(prefixes[len(prefixes)-1])
		return []ScanRequest{{Lo: prefixes[0], Hi: hi, Prefixes: prefixes, KeyColumns: len(s.keyColumns)}}
	}
	var requests []ScanRequest
	for _, prefix := range prefixes {
		requests = append(requests, ScanRequest{}.WithPrefix(prefix, len(s.keyColumns)))
	}
	return requests
}

// WithPrefix returns the request for only those of r's rows whose keys start with the given columns.
func (r ScanRequest) WithPrefix(prefix []byte, keyColumns int) ScanRequest {
	r.Lo, r.Hi, r.Prefix, r.KeyColumns, r.Prefixes = prefix, changelog.KeyPrefixEnd(prefix), true, keyColumns, nil
	return r
}

func (s *scanner) Seal(out *flow.Output) error {
	return s.each(out.Context(), s.scan.Columns, out.Emit, func(parts Parts) error { return out.EmitParts(s.picking(parts)) })
}

// each emits some of the relation's columns for every row of the scan. inParts is as in ScanRequest.
func (s *scanner) each(ctx context.Context, columns []int, emit func(*changelog.Batch) error, inParts func(Parts) error) error {
	requests, err := s.requests()
	if err != nil {
		return err
	}
	if s.scan.Descending {
		slices.Reverse(requests)
	}
	yield := pickColumns(ctx, columns, emit)
	for _, r := range requests {
		r.Relation, r.Columns, r.Descending, r.InParts = s.scan.Relation, s.scan.Columns, s.scan.Descending, inParts
		if err := s.read(ctx, r, yield); err != nil {
			return err
		}
	}
	return nil
}

// picking returns the same parts, with only the scan's columns.
func (s *scanner) picking(parts Parts) Parts {
	return func() (Part, error) {
		part, err := parts()
		if part == nil {
			return nil, err
		}
		return func(ctx context.Context, emit func(*changelog.Batch) error) error {
			return part(ctx, pickColumns(ctx, s.scan.Columns, emit))
		}, nil
	}
}

// pickColumns returns a function that emits some columns of its batches, until ctx ends.
func pickColumns(ctx context.Context, columns []int, emit func(*changelog.Batch) error) func(*changelog.Batch) error {
	picked := changelog.Batch{Columns: make([]*sql.Vector, len(columns))}
	return func(b *changelog.Batch) error {
		for i, c := range columns {
			picked.Columns[i] = b.Columns[c]
		}
		picked.Weights = b.Weights
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return emit(&picked)
	}
}

// requests returns the scan's ranges, encoded, sorted and disjoint.
func (s *scanner) requests() ([]ScanRequest, error) {
	if s.sought != nil {
		return s.soughtRequests(), nil
	}
	if len(s.scan.Ranges) == 0 {
		return []ScanRequest{{}}, nil
	}
	requests := make([]ScanRequest, 0, len(s.scan.Ranges))
	for _, r := range s.scan.Ranges {
		e := keyEncoder{env: s.env, values: &s.bounds}
		request := e.request(r)
		if e.err != nil {
			return nil, e.err
		}
		if !e.null && (request.Hi == nil || bytes.Compare(request.Lo, request.Hi) < 0) {
			requests = append(requests, request)
		}
	}
	slices.SortFunc(requests, func(a, b ScanRequest) int { return bytes.Compare(a.Lo, b.Lo) })
	merged := requests[:min(1, len(requests))]
	for _, r := range requests[len(merged):] {
		switch last := &merged[len(merged)-1]; {
		case last.Hi == nil:
		case bytes.Compare(r.Lo, last.Hi) >= 0:
			merged = append(merged, r)
		case r.Hi == nil || bytes.Compare(r.Hi, last.Hi) > 0:
			last.Hi, last.Prefix = r.Hi, false
		}
	}
	return merged, nil
}

// A keyEncoder evaluates a range's expressions, and remembers an error or a NULL.
type keyEncoder struct {
	env    *function.Env
	values *expr.Evaluator
	null   bool
	err    error
}

func (e *keyEncoder) request(r plan.KeyRange) ScanRequest {
	var prefix []byte
	for _, x := range r.Equal {
		prefix = e.extend(prefix, x)
	}
	request := ScanRequest{Lo: prefix, Hi: changelog.KeyPrefixEnd(prefix), Prefix: r.Lower == nil && r.Upper == nil, KeyColumns: len(r.Equal)}
	if r.Lower != nil {
		if request.Lo = e.extend(prefix, r.Lower.Value); !r.Lower.Inclusive {
			request.Lo = changelog.KeyPrefixEnd(request.Lo)
		}
		// NULLs sort last, and are above no bound.
		request.Hi = changelog.AppendKeyValue(slices.Clip(prefix), r.Lower.Value.Type, sql.Null)
	}
	if r.Upper != nil {
		if request.Hi = e.extend(prefix, r.Upper.Value); r.Upper.Inclusive {
			request.Hi = changelog.KeyPrefixEnd(request.Hi)
		}
	}
	return request
}

// extend returns a copy of prefix followed by the key of x's value.
func (e *keyEncoder) extend(prefix []byte, x *expr.Expr) []byte {
	value, err := e.values.Evaluate(x, e.env)
	if err != nil {
		e.err = err
		return prefix
	}
	e.null = e.null || value.Null
	return changelog.AppendKeyValue(slices.Grow(slices.Clip(prefix), changelog.WordKeySize), x.Type, value)
}
