package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

// maxSchemas bounds the schemas that a client remembers.
const maxSchemas = 10_000

// A Client asks a registry for schemas of one kind. Its methods may be called concurrently.
type Client[T any] struct {
	client *sr.Client
	kind   Kind[T]
	// hosts names the registry without its secrets.
	hosts   string
	trouble atomic.Pointer[error]

	mu   sync.Mutex
	byID map[int]lookup[T]
	// lastMiss is when the registry was last found, with patience, not to know an id.
	lastMiss time.Time
	// framesKeys holds the answers of FramesKey.
	framesKeys map[keyUse]bool
}

type lookup[T any] struct {
	schema *T
	err    error
}

// New returns a client of the registry that options name. It makes no connection yet.
func New[T any](options option.Set, kind Kind[T]) (*Client[T], error) {
	address, err := AddressOf(options)
	if err != nil {
		return nil, err
	}
	settings := []sr.ClientOpt{sr.URLs(address.URLs...), sr.HTTPClient(&http.Client{Timeout: 5 * time.Second})}
	if address.User != "" {
		settings = append(settings, sr.BasicAuth(address.User, address.Password))
	}
	client, err := sr.NewClient(settings...)
	return &Client[T]{client: client, kind: kind, hosts: address.String(), byID: map[int]lookup[T]{}, framesKeys: map[keyUse]bool{}}, err
}

// An unusable error is the registry's final word on a schema.
type unusable struct{ error }

// A registry's replicas may not know of a schema for a moment after it is registered.
const (
	// missPatience is how long the registry is asked again for an id that it does not know.
	missPatience = 3 * time.Second
	// missPause is how long after a miss has proved final the next are believed at once, so that a run of garbage does not hold a source up.
	missPause = 30 * time.Second
)

// Schema returns the schema with an id. It waits out an outage, so an error is
// the fault of the id or the schema, unless ctx has ended. A miss is never remembered.
func (c *Client[T]) Schema(ctx context.Context, id int) (*T, error) {
	c.mu.Lock()
	found, known := c.byID[id]
	patient := time.Since(c.lastMiss) > missPause
	c.mu.Unlock()
	if known {
		return found.schema, found.err
	}
	var firstMiss time.Time
	t, err := c.await(ctx, func() (sr.Schema, error) { return c.client.SchemaByID(ctx, id) }, func() bool {
		if firstMiss.IsZero() {
			firstMiss = time.Now()
		}
		return patient && time.Since(firstMiss) < missPatience
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		err = fmt.Errorf("schema %d of the registry at %s: %w", id, c.hosts, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if absent(err) {
		if patient {
			c.lastMiss = time.Now()
		}
		return nil, err
	}
	if len(c.byID) == maxSchemas {
		clear(c.byID)
	}
	c.byID[id] = lookup[T]{t, err}
	return t, err
}

// AwaitLatest returns a subject's newest schema, or nil if it has none that can be read. It waits out an outage, and fails only if ctx ends.
func (c *Client[T]) AwaitLatest(ctx context.Context, subject string) (*T, error) {
	t, _ := c.await(ctx, func() (sr.Schema, error) {
		latest, err := c.client.SchemaByVersion(ctx, subject, -1)
		return latest.Schema, err
	}, func() bool { return false })
	return t, ctx.Err()
}

// await fetches and parses a schema, and tries as retry does.
func (c *Client[T]) await(ctx context.Context, fetch func() (sr.Schema, error), askAgain func() bool) (t *T, err error) {
	err = c.retry(ctx, func() error {
		schema, err := fetch()
		if err == nil {
			t, err = c.parse(ctx, schema)
		}
		return err
	}, askAgain)
	return t, err
}

// retry asks until the registry's word is final or ctx ends. That it has no such thing is final unless askAgain says otherwise.
func (c *Client[T]) retry(ctx context.Context, ask func() error, askAgain func() bool) error {
	defer c.trouble.Store(nil)
	for wait := 50 * time.Millisecond; ; wait = min(2*wait, 2*time.Second) {
		err := ask()
		_, final := errors.AsType[unusable](err)
		if err == nil || final || (absent(err) && !askAgain()) {
			return err
		}
		if absent(err) {
			c.trouble.Store(nil)
		} else {
			c.trouble.Store(new(c.explain(err)))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Trouble returns the fault that Schema is waiting out, if any.
func (c *Client[T]) Trouble() error {
	if err := c.trouble.Load(); err != nil {
		return *err
	}
	return nil
}

// Latest returns a subject's newest schema, or nil if it has none.
func (c *Client[T]) Latest(ctx context.Context, subject string) (*T, error) {
	t, _, err := c.LatestWithID(ctx, subject)
	return t, err
}

// LatestWithID is Latest, and also returns the schema's id.
func (c *Client[T]) LatestWithID(ctx context.Context, subject string) (t *T, id int, err error) {
	latest, err := c.client.SchemaByVersion(ctx, subject, -1)
	if absent(err) {
		return nil, 0, nil
	}
	if err == nil {
		t, err = c.parse(ctx, latest.Schema)
	}
	return t, latest.ID, c.explain(err)
}

// Check tries out the registry, and refuses a subject whose newest schema cannot be read.
func (c *Client[T]) Check(ctx context.Context, subject string) error {
	_, err := c.Latest(ctx, subject)
	return err
}

// Versions lists the versions of a subject, each with the id of its schema.
func (c *Client[T]) Versions(ctx context.Context, subject string) ([]sr.SubjectSchema, error) {
	versions, err := c.client.Schemas(ctx, subject)
	return versions, c.explain(err)
}

// absent reports whether the registry itself, and not a proxy before it, said that it has no such thing.
func absent(err error) bool {
	e, ok := errors.AsType[*sr.ResponseError](err)
	return ok && e.ErrorCode/100 == http.StatusNotFound
}

func (c *Client[T]) explain(err error) error {
	e, answered := errors.AsType[*sr.ResponseError](err)
	_, final := errors.AsType[unusable](err)
	switch {
	case err == nil:
		return nil
	case answered && (e.StatusCode == http.StatusUnauthorized || e.StatusCode == http.StatusForbidden):
		return sql.Errorf(sql.InvalidPassword, "the schema registry at %s refused the user name or password", c.hosts)
	case final, answered && (e.StatusCode == http.StatusConflict || e.StatusCode == http.StatusUnprocessableEntity):
		return sql.Errorf(sql.InvalidObjectDefinition, "the schema registry at %s: %v", c.hosts, err)
	default:
		return sql.Errorf(sql.ConnectionFailure, "cannot reach the schema registry at %s: %.300v", c.hosts, err)
	}
}
