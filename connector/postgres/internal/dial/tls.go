package dial

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/file"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

const (
	optionMode = "ssl.mode"
	// optionRootsText holds the root certificates, and optionRootsFile names their file beneath the server's folder.
	optionRootsText = "ssl.ca.pem"
	optionRootsFile = "ssl.ca.location"
)

// modeSynonyms maps RisingWave's names of the modes to libpq's.
var modeSynonyms = map[string]string{"disabled": "disable", "preferred": "prefer", "required": "require"}

// secure sets how a connection is encrypted, and what is tried if that is refused. The modes mean what they do in libpq,
// except that verify-full looks for the host only among a certificate's alternative names, and never in its common name.
func secure(config *pgx.ConnConfig, env connector.Env, options option.Set) error {
	mode, err := modeOf(options)
	if err != nil {
		return err
	}
	roots, err := rootsOf(env, options)
	if err != nil {
		return err
	}
	verifies := mode == "require" || mode == "verify-ca" || mode == "verify-full"
	if roots != nil && !verifies {
		return sql.Errorf(sql.InvalidParameterValue, "a root certificate is not checked with %s = '%s'", optionMode, mode).
			WithHint("Use 'verify-full', or 'verify-ca' if the certificate does not name the host.")
	}
	if roots == nil && mode == "verify-ca" {
		// Anyone can get a certificate from one of the system's authorities.
		return sql.Errorf(sql.InvalidParameterValue, "%s = 'verify-ca' needs %s or %s", optionMode, optionRootsText, optionRootsFile).
			WithHint("'verify-full' can use the system's root certificates.")
	}
	encrypted := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: config.Host, RootCAs: roots}
	if mode != "verify-full" {
		encrypted.InsecureSkipVerify = true
		if roots != nil {
			encrypted.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, roots) }
		}
	}
	switch mode {
	case "disable":
	case "allow":
		config.Fallbacks = []*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port, TLSConfig: encrypted}}
	case "prefer":
		config.TLSConfig = encrypted
		config.Fallbacks = []*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port}}
	default:
		config.TLSConfig = encrypted
	}
	return nil
}

func modeOf(options option.Set) (string, error) {
	if mode, ok := modeSynonyms[strings.ToLower(options[optionMode])]; ok {
		return mode, nil
	}
	return options.Choice(optionMode, "prefer", "disable", "allow", "prefer", "require", "verify-ca", "verify-full")
}

// rootsOf returns the root certificates that the options give, or nil if they give none.
func rootsOf(env connector.Env, options option.Set) (*x509.CertPool, error) {
	source, text := optionRootsText, []byte(options[optionRootsText])
	switch name := options[optionRootsFile]; {
	case name == "" && len(text) == 0:
		return nil, nil
	case name != "" && len(text) > 0:
		return nil, sql.Errorf(sql.InvalidParameterValue, "options %q and %q cannot both be given", optionRootsText, optionRootsFile)
	case name != "":
		content, err := file.ReadFile(env.Files, name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, sql.Errorf(sql.UndefinedFile, "option %q: %v", optionRootsFile, err)
		}
		if err != nil {
			return nil, err
		}
		// Behind a byte-order mark, the first block would be skipped.
		source, text = optionRootsFile, bytes.TrimPrefix(content, []byte("\ufeff"))
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, sql.Errorf(sql.InvalidParameterValue, "%s holds no certificate in PEM form", source)
	}
	return roots, nil
}

// verifyChain checks who signed a server's certificate, and not whom it names. The server's own comes first.
func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	between := x509.NewCertPool()
	for _, certificate := range chain[1:] {
		between.AddCert(certificate)
	}
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: between})
	return err
}
