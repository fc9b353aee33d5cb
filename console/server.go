// Package console serves HTTP: the web console, Prometheus metrics, health probes and profiles.
//
// All that it tells of the database comes from ordinary sessions of the role
// that asks, so it has no rights of its own to get wrong. Read it in this order:
//
//	server.go   the routes, and the server's life beside an engine's
//	guard.go    the checks of Host and Origin
//	login.go    who a request comes from
//	query.go    statements and their results, as lines of JSON
//	metrics.go  system relations as Prometheus metrics
//	web         the page's source, and in web/dist the bundle that is embedded
package console

import (
	"cmp"
	"context"
	"crypto/tls"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"strings"
	"sync"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql"
)

//go:embed web/dist
var bundle embed.FS

const (
	// patience bounds each wait for a client: for a request to arrive, or a part of a reply to be taken.
	patience = 30 * time.Second
	// farewell takes its place once a request has been ended.
	farewell = time.Second
	idleTime = 2 * time.Minute
)

var errNotReady = sql.Errorf(sql.CannotConnectNow, "the database is starting up or shutting down")

// Options configures Start. The zero value is usable.
type Options struct {
	// TLS, when set, makes the server speak HTTPS alone.
	TLS *tls.Config
	// Hosts lists the names by which clients reach the server, beside addresses, localhost and the certificate's.
	Hosts  []string
	Logger *slog.Logger
}

// A Server answers on a listener. Until it has an engine, it says that it is not ready.
type Server struct {
	options Options
	http    *http.Server
	address *net.TCPAddr
	logins  logins

	mu       sync.Mutex
	attached *attachment
}

// An attachment is an engine, and the requests that use it.
type attachment struct {
	engine *engine.Engine
	// ended is closed to end those requests.
	ended    chan struct{}
	requests sync.WaitGroup
}

// socketKey finds a request's net.Conn in its context.
type socketKey struct{}

// Start answers on l, a TCP listener, until Close.
func Start(l net.Listener, options Options) *Server {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	s := &Server{options: options, address: l.Addr().(*net.TCPAddr)}
	s.http = &http.Server{
		Handler: s.routes(), ReadTimeout: patience, IdleTimeout: idleTime,
		ConnContext: func(ctx context.Context, socket net.Conn) context.Context {
			return context.WithValue(ctx, socketKey{}, socket)
		},
		ErrorLog: slog.NewLogLogger(options.Logger.Handler(), slog.LevelInfo),
	}
	go func() {
		// Each returns when the server is closed.
		if s.http.TLSConfig = options.TLS.Clone(); options.TLS != nil {
			_ = s.http.ServeTLS(l, "", "")
		} else {
			_ = s.http.Serve(l)
		}
	}()
	return s
}

// URL returns the console's address, for a browser on this machine.
func (s *Server) URL() string {
	scheme, host := "http", s.address.String()
	if s.options.TLS != nil {
		scheme = "https"
	}
	if s.address.IP.IsUnspecified() {
		host = fmt.Sprintf("localhost:%d", s.address.Port)
	}
	return scheme + "://" + host
}

// Attach makes the server ready. The function that it returns ends every
// request that uses e, and waits until their sessions are closed.
func (s *Server) Attach(e *engine.Engine) (detach func()) {
	a := &attachment{engine: e, ended: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.attached = a
	return func() {
		s.mu.Lock()
		s.attached = nil
		s.mu.Unlock()
		close(a.ended)
		a.requests.Wait()
	}
}

// Close closes the listener and every connection.
func (s *Server) Close() { _ = s.http.Close() }

func (s *Server) routes() http.Handler {
	pages, _ := fs.Sub(bundle, "web/dist") // the path is valid
	profiles := http.NewServeMux()
	profiles.HandleFunc("/debug/pprof/", pprof.Index)
	profiles.HandleFunc("/debug/pprof/profile", pprof.Profile)
	profiles.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	profiles.HandleFunc("/debug/pprof/trace", pprof.Trace)

	named := http.NewServeMux()
	named.Handle("GET /{$}", http.FileServerFS(pages))
	named.Handle("GET /{file}", http.FileServerFS(pages))
	named.Handle("POST /api/login", s.withEngine(failInJSON, s.logIn))
	named.Handle("POST /api/logout", s.withEngine(failInJSON, s.logOut))
	named.Handle("POST /api/query", s.withEngine(failInJSON, s.query))
	named.Handle("GET /metrics", s.withEngine(failInText, s.metrics))
	named.Handle("/debug/pprof/", s.withEngine(failInText, s.forSuperuser(profiles)))

	// Supervisors probe by whatever name they know, and learn nothing of the database.
	all := http.NewServeMux()
	all.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	all.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		a := s.enter()
		if a == nil {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
			return
		}
		a.requests.Done()
		_, _ = fmt.Fprintln(w, "ok")
	})
	all.Handle("/", s.guard(named))
	return all
}

// A request is one that may use the engine.
type request struct {
	*http.Request
	engine *engine.Engine
	// end cancels the request's context, with a cause.
	end context.CancelCauseFunc
}

// A handler returns an error only if it has written nothing.
type handler func(http.ResponseWriter, request) error

// enter returns the attachment, if there is one, with one more request counted.
func (s *Server) enter() *attachment {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.attached != nil {
		s.attached.requests.Add(1)
	}
	return s.attached
}

func (s *Server) withEngine(fail func(http.ResponseWriter, error), h handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := checkOrigin(r); err != nil {
			fail(w, err)
			return
		}
		a := s.enter()
		if a == nil {
			fail(w, errNotReady)
			return
		}
		defer a.requests.Done()
		ctx, end := context.WithCancelCause(r.Context())
		var watching sync.WaitGroup
		defer watching.Wait()
		defer end(nil)
		watching.Go(func() {
			select {
			case <-a.ended:
				end(errNotReady)
				// A client that neither sends nor reads must not hold up the last checkpoint.
				control, soon := http.NewResponseController(w), time.Now().Add(farewell)
				_, _ = control.SetReadDeadline(soon), control.SetWriteDeadline(soon)
			case <-ctx.Done():
			}
		})
		if err := h(w, request{r.WithContext(ctx), a.engine, end}); err != nil {
			fail(w, err)
		}
	})
}

func (s *Server) forSuperuser(next http.Handler) handler {
	return func(w http.ResponseWriter, r request) error {
		// Over plain HTTP to another machine, a browser does not say which site has sent it here.
		if strings.HasPrefix(r.UserAgent(), "Mozilla/") && r.Header.Get("Sec-Fetch-Site") == "" {
			return sql.Errorf(sql.InsufficientPrivilege, "a browser may take profiles only over HTTPS or from this machine")
		}
		session, err := s.connect(r, nil)
		if err != nil {
			return err
		}
		rows, err := selectRows(r.Context(), session, "SHOW is_superuser")
		if session.Close(); err != nil {
			return err
		}
		if rows[0]["is_superuser"] != "on" {
			return sql.Errorf(sql.InsufficientPrivilege, "only a superuser may take profiles")
		}
		next.ServeHTTP(w, r.Request)
		return nil
	}
}
