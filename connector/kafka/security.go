package kafka

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/weirdb/weir/connector/file"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

const (
	optionProtocol  = "properties.security.protocol"
	optionMechanism = "properties.sasl.mechanism"
	optionUser      = "properties.sasl.username"
	optionPassword  = "properties.sasl.password"
	optionVerify    = "properties.enable.ssl.certificate.verification"
	// Each of these has two options: one ending in ".pem" holds it, and one ending in ".location" names its file.
	pemAuthority   = "properties.ssl.ca"
	pemCertificate = "properties.ssl.certificate"
	pemKey         = "properties.ssl.key"
)

var (
	saslOptions = []string{optionMechanism, optionUser, optionPassword}
	tlsOptions  = []string{optionVerify, pemAuthority + ".pem", pemAuthority + ".location",
		pemCertificate + ".pem", pemCertificate + ".location", pemKey + ".pem", pemKey + ".location"}
)

// security returns the client's settings for TLS and SASL. Files are read from beneath files.
func security(options option.Set, files *os.Root) (opts []kgo.Opt, err error) {
	protocol, err := options.Choice(optionProtocol, "PLAINTEXT", "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
	if err != nil {
		return nil, err
	}
	for word, names := range map[string][]string{"SASL": saslOptions, "SSL": tlsOptions} {
		for _, name := range names {
			if options[name] != "" && !strings.Contains(protocol, word) {
				return nil, sql.Errorf(sql.InvalidParameterValue, "option %q needs a %s with %s", name, optionProtocol, word).
					WithHint("The protocols are PLAINTEXT, SSL, SASL_PLAINTEXT and SASL_SSL.")
			}
		}
	}
	if strings.Contains(protocol, "SSL") {
		config, err := tlsConfig(options, files)
		if err != nil {
			return nil, err
		}
		opts = append(opts, kgo.DialTLSConfig(config))
	}
	if strings.Contains(protocol, "SASL") {
		m, err := mechanism(options)
		if err != nil {
			return nil, err
		}
		opts = append(opts, kgo.SASL(m))
	}
	return opts, nil
}

func mechanism(options option.Set) (sasl.Mechanism, error) {
	name, err1 := options.Choice(optionMechanism, "PLAIN", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
	user, err2 := options.Required(optionUser)
	password, err3 := options.Required(optionPassword)
	err := cmp.Or(err1, err2, err3)
	switch name {
	case "SCRAM-SHA-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism(), err
	case "SCRAM-SHA-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism(), err
	default:
		return plain.Auth{User: user, Pass: password}.AsMechanism(), err
	}
}

func tlsConfig(options option.Set, files *os.Root) (*tls.Config, error) {
	verify, err1 := options.Bool(optionVerify, true)
	authority, err2 := readPEM(options, files, pemAuthority)
	certificate, err3 := readPEM(options, files, pemCertificate)
	key, err4 := readPEM(options, files, pemKey)
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: !verify}
	if len(authority) > 0 {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authority) {
			return nil, sql.Errorf(sql.InvalidParameterValue, "%s holds no certificate in PEM form", pemAuthority)
		}
	}
	if len(certificate)+len(key) > 0 {
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return nil, sql.Errorf(sql.InvalidParameterValue, "%s and %s: %v", pemCertificate, pemKey, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func readPEM(options option.Set, files *os.Root, name string) ([]byte, error) {
	if options[name+".location"] == "" {
		return []byte(options[name+".pem"]), nil
	}
	path, err := file.Path(files, options, name+".location")
	if err != nil {
		return nil, err
	}
	text, err := files.ReadFile(path)
	if err != nil {
		return nil, sql.Errorf(sql.UndefinedFile, "option %q: %v", name+".location", err)
	}
	// Behind a byte-order mark, the first block would be skipped.
	return bytes.TrimPrefix(text, []byte("\ufeff")), nil
}
