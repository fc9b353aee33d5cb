package sink

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weirdb/weir/connector/internal/progress"
	"github.com/weirdb/weir/connector/internal/undo"
	"github.com/weirdb/weir/sql"
	rig "github.com/weirdb/weir/tests/rig/s3"
)

// intercept has later sinks reach the bucket through a handler, which may pass requests on to the server.
func (p *place) intercept(handle func(w http.ResponseWriter, r *http.Request, server http.Handler)) {
	target, err := url.Parse(p.bucket.Endpoint)
	must(p.t, err)
	server := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, server) }))
	p.t.Cleanup(proxy.Close)
	p.bucket.Endpoint = proxy.URL
}

func deny(w http.ResponseWriter) {
	w.WriteHeader(http.StatusForbidden)
	fmt.Fprint(w, "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>")
}

// The server acts on every write, and its first answer to each is lost.
func TestLostAnswers(t *testing.T) {
	p := bucketPlace(t)
	var writes atomic.Int64
	p.intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method != http.MethodGet && writes.Add(1)%2 == 1 {
			server.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, r)
	})
	must(t, p.create())
	must(t, p.open("sink").commit("x:1"))
	w := p.open("sink")
	p.wantRows("x:1")
	if w.record.Commit != 1 || w.record.Unsettled || p.staged("out") > 0 {
		t.Errorf("the record is %+v, and the uploads are %q", w.record, p.uploads())
	}
}

func TestServerThatIgnoresAConditionIsRefused(t *testing.T) {
	for _, ignored := range []string{"If-Match", "If-None-Match"} {
		p := bucketPlace(t)
		p.intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			answer := httptest.NewRecorder()
			server.ServeHTTP(answer, r)
			if answer.Code == http.StatusPreconditionFailed && r.Header.Get(ignored) != "" {
				answer.Code = http.StatusOK
			}
			for name, values := range answer.Header() {
				w.Header()[name] = values
			}
			w.WriteHeader(answer.Code)
			fmt.Fprint(w, answer.Body)
		})
		wantCode(t, p.create(), sql.FeatureNotSupported)
		wantEqual(t, p.bucket.List(""))
	}
}

func TestKeysThatCannotWriteAreRefused(t *testing.T) {
	out := bucketPlace(t).output()
	out.Options["s3.credentials.access"], out.Options["s3.credentials.secret"] = rig.ReaderAccessKey, rig.ReaderSecretKey
	err := S3.Provision(t.Context(), out, new(undo.Log))
	wantCode(t, err, sql.InsufficientPrivilege)
}

// Under a policy for one prefix, Amazon denies a read of a missing object, and the listing of uploads.
func TestPolicyForOnePrefixIsEnough(t *testing.T) {
	p := bucketPlace(t)
	var claimed atomic.Bool
	p.intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		key, query := strings.TrimPrefix(r.URL.Path, "/"+p.bucket.Name+"/"), r.URL.Query()
		missing := r.Method == http.MethodGet && isProgress(key) && !claimed.Load()
		if missing || r.Method == http.MethodGet && query.Has("uploads") || !strings.HasPrefix(key+query.Get("prefix"), "out/") {
			deny(w)
			return
		}
		server.ServeHTTP(w, r)
	})
	must(t, p.create("mode", "overwrite"))
	w := p.open("sink", "mode", "overwrite")
	claimed.Store(true)
	must(t, w.commit("x:1"))
	p.wantRows("x:1")
}

func TestLargeFileGoesUpInParts(t *testing.T) {
	p := bucketPlace(t)
	var parts atomic.Int64
	p.intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Query().Has("partNumber") {
			parts.Add(1)
		}
		if r.ContentLength > partBytes {
			t.Errorf("a request has %d bytes", r.ContentLength)
		}
		server.ServeHTTP(w, r)
	})
	var rows []string
	for i := range 7 {
		rows = append(rows, fmt.Sprintf("%s:%d", strings.Repeat(fmt.Sprint(i), 3<<20), i))
	}
	killed := p.open("sink")
	must(t, killed.add(rows...))
	other := p.open("other")
	must(t, other.add(rows[:3]...))
	if len(p.outputs("out")) > 0 || p.staged("out") != 2 {
		t.Fatalf("before a commit, the objects are %q and the uploads %q", p.list("out"), p.uploads())
	}

	w := p.open("sink")
	if uploads := p.uploads(); len(uploads) != 1 || !other.names.owns(uploads[0]) {
		t.Fatalf("after a claim, the uploads are %q", uploads)
	}
	if err := killed.commit(); !errors.Is(err, progress.ErrInterrupted) {
		t.Fatalf("got %v", err)
	}
	other.Close()
	parts.Store(0)
	must(t, w.commit(rows...))
	if got := p.rows(p.outputs("out")); strings.Join(got, " ") != strings.Join(rows, " ") || parts.Load() != 3 || p.staged("out") > 0 {
		t.Errorf("%d rows went up in %d parts, and the uploads are %q", len(got), parts.Load(), p.uploads())
	}
}

func TestOnlyOneOfRacingClaimsWins(t *testing.T) {
	eachStore(t, func(t *testing.T, p *place) {
		for round := range 2 {
			var writers []*writer
			for range 3 {
				w := p.connect("sink", nil)
				_, err := w.Fence(w.ctx)
				must(t, err)
				writers = append(writers, w)
			}
			results := make(chan error)
			for i, w := range writers {
				go func() { results <- w.Commit(w.ctx, progress.Record{Session: fmt.Sprint(round, i)}) }()
			}
			winners := 0
			for range writers {
				if <-results == nil {
					winners++
				}
			}
			if winners != 1 {
				t.Fatalf("%d claims have won round %d", winners, round)
			}
		}
	})
}
