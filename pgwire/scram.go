package pgwire

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql"
)

const scramMechanism = "SCRAM-SHA-256"

var errMalformedSCRAM = sql.Errorf(sql.ProtocolViolation, "malformed SCRAM message")

// authenticate checks the client's password, if the user needs one.
func (c *conn) authenticate(client *engine.Client) error {
	user := client.User
	verifier, trusted, err := c.server.engine.Credentials(user)
	if err != nil {
		return err
	}
	if trusted && c.server.local {
		return nil
	}
	ok, err := c.scram(verifier)
	if err == nil && !ok {
		c.server.Logger.Warn("password authentication failed", "user", user, "client", c.socket.RemoteAddr())
		return sql.Errorf(sql.InvalidPassword, "password authentication failed for user %q", user)
	}
	client.Authentication = "scram-sha-256"
	return err
}

// scram runs the server's side of RFC 5802, without channel binding.
func (c *conn) scram(verifier *catalog.Verifier) (bool, error) {
	encode := base64.StdEncoding.EncodeToString
	reply, err := c.challenge(&pgproto3.AuthenticationSASL{AuthMechanisms: []string{scramMechanism}}, pgproto3.AuthTypeSASL)
	if err != nil {
		return false, err
	}
	header, clientFirst, nonce, ok := parseClientFirst(reply)
	if !ok {
		return false, errMalformedSCRAM
	}
	nonce += rand.Text()
	serverFirst := fmt.Sprintf("r=%s,s=%s,i=%d", nonce, encode(verifier.Salt), verifier.Iterations)
	reply, err = c.challenge(&pgproto3.AuthenticationSASLContinue{Data: []byte(serverFirst)}, pgproto3.AuthTypeSASLContinue)
	if err != nil {
		return false, err
	}
	clientFinal, encodedProof, _ := strings.Cut(reply, ",p=")
	proof, err := base64.StdEncoding.DecodeString(encodedProof)
	if err != nil || !strings.HasPrefix(clientFinal+",", "c="+encode([]byte(header))+",r="+nonce+",") {
		return false, errMalformedSCRAM
	}
	signature, ok := verifier.Check(clientFirst+","+serverFirst+","+clientFinal, proof)
	if ok {
		c.send(&pgproto3.AuthenticationSASLFinal{Data: []byte("v=" + encode(signature))})
	}
	return ok, nil
}

// parseClientFirst splits the client's first message into its header, the rest, and the nonce in the rest.
func parseClientFirst(message string) (header, bare, nonce string, ok bool) {
	if !strings.HasPrefix(message, "n,,") && !strings.HasPrefix(message, "y,,") {
		return "", "", "", false
	}
	header, bare = message[:3], message[3:]
	attributes := strings.Split(bare, ",")
	if len(attributes) < 2 || !strings.HasPrefix(attributes[0], "n=") {
		return "", "", "", false
	}
	nonce, ok = strings.CutPrefix(attributes[1], "r=")
	return header, bare, nonce, ok
}

// challenge sends one step of the exchange and returns the client's answer.
func (c *conn) challenge(request pgproto3.BackendMessage, authType uint32) (string, error) {
	c.send(request)
	if err := c.flush(); err != nil {
		return "", err
	}
	if err := c.backend.SetAuthType(authType); err != nil {
		return "", err
	}
	message, err := c.receive()
	if err != nil {
		return "", err
	}
	switch m := message.(type) {
	case *pgproto3.SASLInitialResponse:
		if m.AuthMechanism == scramMechanism {
			return string(m.Data), nil
		}
	case *pgproto3.SASLResponse:
		return string(m.Data), nil
	}
	return "", sql.Errorf(sql.ProtocolViolation, "expected a %s response", scramMechanism)
}
