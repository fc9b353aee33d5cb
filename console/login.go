package console

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql"
)

const (
	loginLife = 12 * time.Hour
	// maxLogins bounds one user's tokens. One more ends the oldest.
	maxLogins     = 100
	maxLoginBytes = 10_000
)

var (
	errAnonymous = sql.Errorf(sql.InvalidAuthorization, "a user name and password are needed")
	errExpired   = sql.Errorf(sql.InvalidAuthorization, "the login has ended; log in again")
)

// A login is what a token stands for. The page sends its token in a header. A
// cookie would also go to every other port of the host, and with other sites' requests.
type login struct {
	user string
	// key is the stored form of the password that was given, or nil if none was needed.
	key     []byte
	expires time.Time
}

type logins struct {
	sync.Mutex
	byToken map[string]login
}

func (l *logins) add(user string, key []byte) (token string) {
	l.Lock()
	defer l.Unlock()
	if l.byToken == nil {
		l.byToken = map[string]login{}
	}
	maps.DeleteFunc(l.byToken, func(_ string, old login) bool { return time.Now().After(old.expires) })
	count, oldest := 0, ""
	for token, old := range l.byToken {
		if old.user != user {
			continue
		}
		if count++; oldest == "" || old.expires.Before(l.byToken[oldest].expires) {
			oldest = token
		}
	}
	if count >= maxLogins {
		delete(l.byToken, oldest)
	}
	token = rand.Text()
	l.byToken[token] = login{user, key, time.Now().Add(loginLife)}
	return token
}

func (l *logins) find(token string) (login, bool) {
	l.Lock()
	defer l.Unlock()
	found, ok := l.byToken[token]
	return found, ok && time.Now().Before(found.expires)
}

func (l *logins) remove(token string) {
	l.Lock()
	defer l.Unlock()
	delete(l.byToken, token)
}

func tokenOf(r request) (string, bool) {
	return strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
}

// checkPassword applies the rules of the PostgreSQL port. It returns the login's key.
func (s *Server) checkPassword(r request, user, password string) ([]byte, error) {
	verifier, trusted, err := r.engine.Credentials(user)
	switch {
	case err != nil:
		return nil, err
	case trusted && s.local(r.Request):
		return nil, nil
	case verifier.Accepts(password):
		return verifier.StoredKey, nil
	}
	s.options.Logger.Warn("password authentication failed", "user", user, "client", r.RemoteAddr)
	return nil, sql.Errorf(sql.InvalidPassword, "password authentication failed for user %q", user)
}

// identify returns the user that a request's token or password proves. One with
// neither is the superuser, where that needs no password.
func (s *Server) identify(r request) (string, error) {
	if user, password, ok := r.BasicAuth(); ok {
		user = cmp.Or(user, catalog.Superuser)
		_, err := s.checkPassword(r, user, password)
		return user, err
	}
	who, refusal := login{user: catalog.Superuser}, errAnonymous
	if token, ok := tokenOf(r); ok {
		if who, ok = s.logins.find(token); !ok {
			return "", errExpired
		}
		refusal = errExpired
	}
	// A login lasts only while the password is as it was.
	verifier, trusted, err := r.engine.Credentials(who.user)
	if err != nil {
		return "", err
	}
	if trusted && s.local(r.Request) || who.key != nil && bytes.Equal(who.key, verifier.StoredKey) {
		return who.user, nil
	}
	return "", refusal
}

// connect opens a session for a request's user. The caller closes it.
func (s *Server) connect(r request, notice func(string, *sql.Error)) (*engine.Session, error) {
	user, err := s.identify(r)
	if err != nil {
		return nil, err
	}
	return r.connectAs(user, notice)
}

func (r request) connectAs(user string, notice func(string, *sql.Error)) (*engine.Session, error) {
	from, _ := netip.ParseAddrPort(r.RemoteAddr) // the listener is TCP
	return r.engine.Connect(engine.Client{
		User: user, Address: net.TCPAddrFromAddrPort(from), Notice: notice, Settings: map[string]string{"application_name": "weir console"},
		Terminate: func() { r.end(sql.Errorf(sql.AdminShutdown, "terminating connection due to administrator command")) },
	})
}

func (s *Server) logIn(w http.ResponseWriter, r request) error {
	var given struct{ User, Password string }
	if err := readJSON(w, r, maxLoginBytes, &given); err != nil {
		return err
	}
	user := cmp.Or(given.User, catalog.Superuser)
	key, err := s.checkPassword(r, user, given.Password)
	if err != nil {
		return err
	}
	session, err := r.connectAs(user, nil) // the role may be barred from logging in
	if err != nil {
		return err
	}
	session.Close()
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]string{"token": s.logins.add(user, key)}) // fails only if the client has gone
	return nil
}

func (s *Server) logOut(w http.ResponseWriter, r request) error {
	if token, ok := tokenOf(r); ok {
		s.logins.remove(token)
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
