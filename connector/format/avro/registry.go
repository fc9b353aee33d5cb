package avro

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

const (
	optionRegistry = "schema.registry"
	optionUser     = "schema.registry.username"
	optionPassword = "schema.registry.password"
)

// registryOptions lists the options that name a registry.
var registryOptions = []string{optionRegistry, optionUser, optionPassword}

// Bounds on what a registry can make a reader hold.
const (
	maxReferences = 1000
	maxSchemas    = 10_000
)

// A Registry is a client of a schema registry. Its methods may be called concurrently.
type Registry struct {
	client *sr.Client
	// hosts names the registry without its secrets.
	hosts   string
	trouble atomic.Pointer[error]

	mu   sync.Mutex
	byID map[int]lookup
	// lastMiss is when the registry was last found, with patience, not to know an id.
	lastMiss time.Time
}

type lookup struct {
	schema *Type
	err    error
}

// NewRegistry returns the registry that options name. It makes no connection yet.
func NewRegistry(options option.Set) (*Registry, error) {
	list, err := options.Required(optionRegistry)
	if err != nil {
		return nil, err
	}
	user, password := options[optionUser], options[optionPassword]
	var urls []string
	for text := range strings.SplitSeq(list, ",") {
		u, err := url.Parse(strings.TrimSpace(text))
		if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
			return nil, sql.Errorf(sql.InvalidParameterValue, "option %q must hold URLs that begin with http:// or https://", optionRegistry)
		}
		if u.User != nil {
			user = u.User.Username()
			password, _ = u.User.Password()
		}
		u.User = nil
		urls = append(urls, strings.TrimSuffix(u.String(), "/"))
	}
	opts := []sr.ClientOpt{sr.URLs(urls...), sr.HTTPClient(&http.Client{Timeout: 5 * time.Second})}
	if user != "" {
		opts = append(opts, sr.BasicAuth(user, password))
	}
	client, err := sr.NewClient(opts...)
	return &Registry{client: client, hosts: strings.Join(urls, ","), byID: map[int]lookup{}}, err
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
func (r *Registry) Schema(ctx context.Context, id int) (*Type, error) {
	r.mu.Lock()
	found, known := r.byID[id]
	patient := time.Since(r.lastMiss) > missPause
	r.mu.Unlock()
	if known {
		return found.schema, found.err
	}
	var firstMiss time.Time
	t, err := r.await(ctx, func() (sr.Schema, error) { return r.client.SchemaByID(ctx, id) }, func() bool {
		if firstMiss.IsZero() {
			firstMiss = time.Now()
		}
		return patient && time.Since(firstMiss) < missPatience
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		err = fmt.Errorf("schema %d of the registry at %s: %w", id, r.hosts, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if absent(err) {
		if patient {
			r.lastMiss = time.Now()
		}
		return nil, err
	}
	if len(r.byID) == maxSchemas {
		clear(r.byID)
	}
	r.byID[id] = lookup{t, err}
	return t, err
}

// AwaitLatest returns a subject's newest schema, or nil if it has none that can be read. It waits out an outage, and fails only if ctx ends.
func (r *Registry) AwaitLatest(ctx context.Context, subject string) (*Type, error) {
	t, _ := r.await(ctx, func() (sr.Schema, error) {
		latest, err := r.client.SchemaByVersion(ctx, subject, -1)
		return latest.Schema, err
	}, func() bool { return false })
	return t, ctx.Err()
}

// await fetches and parses a schema, and tries until the registry's word is final or ctx ends.
// That the registry has no such schema is final unless askAgain says otherwise.
func (r *Registry) await(ctx context.Context, fetch func() (sr.Schema, error), askAgain func() bool) (t *Type, err error) {
	defer r.trouble.Store(nil)
	for wait := 50 * time.Millisecond; ; wait = min(2*wait, 2*time.Second) {
		var schema sr.Schema
		if schema, err = fetch(); err == nil {
			t, err = r.parse(ctx, schema)
		}
		_, final := errors.AsType[unusable](err)
		if err == nil || final || (absent(err) && !askAgain()) {
			return t, err
		}
		if absent(err) {
			r.trouble.Store(nil)
		} else {
			r.trouble.Store(new(r.explain(err)))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Trouble returns the fault that Schema is waiting out, if any.
func (r *Registry) Trouble() error {
	if err := r.trouble.Load(); err != nil {
		return *err
	}
	return nil
}

// Latest returns a subject's newest schema, or nil if it has none.
func (r *Registry) Latest(ctx context.Context, subject string) (*Type, error) {
	latest, err := r.client.SchemaByVersion(ctx, subject, -1)
	if absent(err) {
		return nil, nil
	}
	var t *Type
	if err == nil {
		t, err = r.parse(ctx, latest.Schema)
	}
	return t, r.explain(err)
}

// Versions lists the versions of a subject, each with the id of its schema.
func (r *Registry) Versions(ctx context.Context, subject string) ([]sr.SubjectSchema, error) {
	versions, err := r.client.Schemas(ctx, subject)
	return versions, r.explain(err)
}

// Register adds a schema to a subject, unless it is there, and returns its id.
func (r *Registry) Register(ctx context.Context, subject, schema string) (int, error) {
	id, err := r.client.RegisterSchema(ctx, subject, sr.Schema{Schema: schema}, -1, -1)
	return id, r.explain(err)
}

func (r *Registry) parse(ctx context.Context, schema sr.Schema) (*Type, error) {
	var texts []string
	seen := map[sr.SchemaReference]bool{}
	var gather func(sr.Schema) error
	gather = func(s sr.Schema) error {
		if s.Type != sr.TypeAvro || len(seen) > maxReferences {
			return unusable{fmt.Errorf("expected an Avro schema with at most %d references, but found %s", maxReferences, s.Type)}
		}
		for _, reference := range s.References {
			if reference.Name = ""; seen[reference] {
				continue
			}
			seen[reference] = true
			referred, err := r.client.SchemaByVersion(ctx, reference.Subject, reference.Version)
			if err == nil {
				err = gather(referred.Schema)
			}
			if err != nil {
				return err
			}
		}
		texts = append(texts, s.Schema)
		return nil
	}
	if err := gather(schema); err != nil {
		return nil, err
	}
	t, err := Parse(texts...)
	if err != nil {
		return nil, unusable{err}
	}
	return t, nil
}

// absent reports whether the registry itself, and not a proxy before it, said that it has no such thing.
func absent(err error) bool {
	e, ok := errors.AsType[*sr.ResponseError](err)
	return ok && e.ErrorCode/100 == http.StatusNotFound
}

func (r *Registry) explain(err error) error {
	e, answered := errors.AsType[*sr.ResponseError](err)
	_, final := errors.AsType[unusable](err)
	switch {
	case err == nil:
		return nil
	case answered && (e.StatusCode == http.StatusUnauthorized || e.StatusCode == http.StatusForbidden):
		return sql.Errorf(sql.InvalidPassword, "the schema registry at %s refused the user name or password", r.hosts)
	case final, answered && (e.StatusCode == http.StatusConflict || e.StatusCode == http.StatusUnprocessableEntity):
		return sql.Errorf(sql.InvalidObjectDefinition, "the schema registry at %s: %v", r.hosts, err)
	default:
		return sql.Errorf(sql.ConnectionFailure, "cannot reach the schema registry at %s: %.300v", r.hosts, err)
	}
}
