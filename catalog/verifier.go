package catalog

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/weirdb/weir/sql"
)

// The parameters of a new verifier. They are PostgreSQL's.
const (
	verifierIterations = 4096
	saltBytes          = 16
)

// A Verifier checks a password by SCRAM-SHA-256 without holding it.
type Verifier struct {
	Salt       []byte `json:"salt"`
	Iterations int    `json:"iterations"`
	Keys
	// Others has the keys of the password's other forms, if drivers differ in how they normalize it.
	Others []Keys `json:"others,omitempty"`
}

// Keys are what SCRAM keeps of one form of a password.
type Keys struct {
	StoredKey []byte `json:"storedKey"`
	ServerKey []byte `json:"serverKey"`
}

func (v *Verifier) allKeys() []Keys { return append([]Keys{v.Keys}, v.Others...) }

// NewVerifier returns the verifier of a password.
func NewVerifier(password string) (*Verifier, error) {
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // never fails
	return derive(password, salt, verifierIterations)
}

// Accepts reports whether a password, given in the clear, is the one.
func (v *Verifier) Accepts(password string) bool {
	given, err := derive(password, v.Salt, v.Iterations)
	return err == nil && slices.ContainsFunc(given.allKeys(), func(k Keys) bool {
		return slices.ContainsFunc(v.allKeys(), func(own Keys) bool { return hmac.Equal(k.StoredKey, own.StoredKey) })
	})
}

func derive(password string, salt []byte, iterations int) (*Verifier, error) {
	var keys []Keys
	for _, form := range passwordForms(password) {
		salted, err := pbkdf2.Key(sha256.New, form, salt, iterations, sha256.Size)
		if err != nil {
			return nil, fmt.Errorf("hash password: %w", err)
		}
		stored := sha256.Sum256(sign(salted, "Client Key"))
		keys = append(keys, Keys{StoredKey: stored[:], ServerKey: sign(salted, "Server Key")})
	}
	return &Verifier{Salt: salt, Iterations: iterations, Keys: keys[0], Others: keys[1:]}, nil
}

// hashedPassword matches a password that the client has hashed, as psql's \password does.
var hashedPassword = regexp.MustCompile(`^SCRAM-SHA-256\$(\d{1,7}):([^$]+)\$([^:]+):(.+)$`)

var md5Password = regexp.MustCompile(`^md5[0-9a-f]{32}$`)

// ParsePassword returns the verifier of a password as CREATE ROLE gives it: plain, or already hashed.
func ParsePassword(password string) (*Verifier, error) {
	if md5Password.MatchString(password) {
		return nil, sql.Unsupported("a password hashed with MD5")
	}
	m := hashedPassword.FindStringSubmatch(password)
	if m == nil {
		return NewVerifier(password)
	}
	v := new(Verifier)
	var errs [4]error
	v.Iterations, errs[0] = strconv.Atoi(m[1])
	v.Salt, errs[1] = base64.StdEncoding.DecodeString(m[2])
	v.StoredKey, errs[2] = base64.StdEncoding.DecodeString(m[3])
	v.ServerKey, errs[3] = base64.StdEncoding.DecodeString(m[4])
	if errors.Join(errs[:]...) != nil || len(v.StoredKey) != sha256.Size || len(v.ServerKey) != sha256.Size {
		return nil, sql.Errorf(sql.InvalidParameterValue, "the hashed password is malformed")
	}
	return v, nil
}

// DecoyVerifier returns a verifier that no password satisfies. It is the same
// each time for one secret and user, so a client cannot tell it from a real one.
func DecoyVerifier(secret []byte, user string) *Verifier {
	return &Verifier{Salt: sign(secret, user)[:saltBytes], Iterations: verifierIterations}
}

// Check reports whether proof shows knowledge of the password, given the
// exchange so far. If so, it returns the server's proof in turn.
func (v *Verifier) Check(exchange string, proof []byte) (signature []byte, ok bool) {
	if len(proof) != sha256.Size {
		return nil, false
	}
	for _, keys := range v.allKeys() {
		clientKey := sign(keys.StoredKey, exchange)
		subtle.XORBytes(clientKey, clientKey, proof)
		if stored := sha256.Sum256(clientKey); hmac.Equal(stored[:], keys.StoredKey) {
			return sign(keys.ServerKey, exchange), true
		}
	}
	return nil, false
}

func sign(key []byte, message string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(message))
	return mac.Sum(nil)
}
