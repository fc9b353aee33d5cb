package registry

import (
	"context"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/weirdb/weir/connector/internal/undo"
	"github.com/weirdb/weir/sql"
)

// A Registration says how schemas are added to a registry. The zero value adds them for good.
type Registration struct {
	// DryRun only asks whether the registry would take a schema. The id is then meaningless.
	DryRun bool
	// Made, unless nil, is told how to delete each version that is added.
	Made *undo.Log
}

// Register adds a schema to a subject, unless it is there, and returns its id.
func (c *Client[T]) Register(ctx context.Context, subject, text string, how Registration) (int, error) {
	schema := sr.Schema{Schema: text, Type: c.kind.Language}
	if how.DryRun || how.Made != nil {
		found, err := c.client.LookupSchema(ctx, subject, schema)
		if !absent(err) {
			return found.ID, c.explain(err)
		}
	}
	if how.DryRun {
		return 0, c.checkCompatible(ctx, subject, schema)
	}
	id, err := c.client.RegisterSchema(ctx, subject, schema, -1, -1)
	if err == nil && how.Made != nil {
		how.Made.Add(func(ctx context.Context) error { return c.unregister(ctx, subject, schema) })
	}
	return id, c.explain(err)
}

// checkCompatible refuses a schema that could not follow a subject's newest.
func (c *Client[T]) checkCompatible(ctx context.Context, subject string, schema sr.Schema) error {
	verdict, err := c.client.CheckCompatibility(sr.WithParams(ctx, sr.Verbose), subject, -1, schema)
	switch {
	case absent(err):
		return nil
	case err != nil || verdict.Is:
		return c.explain(err)
	}
	return sql.Errorf(sql.InvalidObjectDefinition, "the schema registry at %s: the schema is incompatible with an earlier one of the subject %q", c.hosts, subject).
		WithDetail("%s", strings.Join(verdict.Messages, "\n"))
}

// unregister deletes a subject's version softly, so that its id can still be read if another writer has used it meanwhile.
func (c *Client[T]) unregister(ctx context.Context, subject string, schema sr.Schema) error {
	found, err := c.client.LookupSchema(ctx, subject, schema)
	if err == nil {
		err = c.client.DeleteSchema(ctx, subject, found.Version, sr.SoftDelete)
	}
	if absent(err) {
		return nil
	}
	return c.explain(err)
}
