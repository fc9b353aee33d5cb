package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/sql"
)

func (t *Topic) unreachable(err error) error {
	var untrusted *tls.CertificateVerificationError
	var hungUp *kgo.ErrFirstReadEOF
	closed := errors.As(err, &hungUp) || errors.Is(err, io.EOF)
	hint := "Check the option " + optionBrokers + "."
	switch {
	case errors.Is(err, kerr.SaslAuthenticationFailed), t.login != "" && closed:
		return sql.Errorf(sql.InvalidPassword, "Kafka at %s refused the password of user %q", t.brokers, t.login).
			WithHint("Check the options %s, %s and %s.", optionPassword, optionMechanism, optionProtocol)
	case errors.Is(err, kerr.UnsupportedSaslMechanism), errors.Is(err, kerr.IllegalSaslState):
		return sql.Errorf(sql.InvalidAuthorization, "Kafka at %s does not take this kind of login: %v", t.brokers, err).
			WithHint("Check the options %s and %s.", optionMechanism, optionProtocol)
	case errors.As(err, &untrusted):
		hint = "The option " + pemAuthority + ".pem or .location gives the authority to trust."
	case closed:
		hint = "If the broker wants TLS or SASL, set the option " + optionProtocol + "."
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("no answer in time")
	}
	return sql.Errorf(sql.ConnectionFailure, "cannot reach Kafka at %s: %v", t.brokers, err).WithHint("%s", hint)
}

// refusal reports whether Kafka has answered in a way that asking again will not change.
func refusal(err error) bool {
	e, ok := errors.AsType[*kerr.Error](err)
	return ok && !e.Retriable
}

func unreachableLeader(leader int32, err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("no answer in time")
	}
	return sql.Errorf(sql.ConnectionFailure, "cannot reach Kafka broker %d: %v", leader, err).
		WithHint("The address that a broker advertises must be reachable from this server.")
}

func (t *Topic) refused(err error) error {
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return sql.Errorf(sql.UndefinedObject, "topic %q does not exist at %s", t.name, t.brokers)
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return sql.Errorf(sql.InsufficientPrivilege, "Kafka denies access to topic %q", t.name)
	case errors.Is(err, kerr.InvalidTopicException):
		return sql.Errorf(sql.InvalidParameterValue, "%q is not a valid name for a topic", t.name)
	default:
		return fmt.Errorf("topic %q: %w", t.name, err)
	}
}

// partitionError returns the error that a leader has answered with for one partition, if any.
func (t *Topic) partitionError(partition int32, code int16) error {
	err := kerr.ErrorForCode(code)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return t.refused(err)
	default:
		return fmt.Errorf("partition %d of topic %q: %w", partition, t.name, err)
	}
}

// errUnanswered is the fault of a partition that a response leaves out.
var errUnanswered = errors.New("the leader's answer leaves a partition out")
